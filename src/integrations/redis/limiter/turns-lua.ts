/** The part of the queue's script that decides which calls start, and which early ones make way for real ones. */
export const TURNS = `
local function comeBack(ms) reply.againInMs = math.min(reply.againInMs or ms, ms) end

local woken = {}
local function post(sign, ticket)
  local host = hostOf(ticket.id)
  if host == request.host then return append(reply, 'mail', sign .. ticket.id) end
  redis.call('RPUSH', prefix .. 'mail:' .. host, sign .. ticket.id)
  if woken[host] then return end
  woken[host] = true
  -- Where publishing is not allowed, the host finds its mail at its next beat.
  redis.pcall('PUBLISH', decode(redis.call('HGET', prefix .. 'hosts', host)).channel, host)
end

-- How long it is until a rate allows another start. The clock is rounded down, hence the extra millisecond.
local function restMs(starts, rate)
  local oldest = rate and redis.call('ZRANGE', prefix .. starts, -rate.limit, -rate.limit, 'WITHSCORES')[2]
  local ms = oldest and oldest + rate.intervalMs + 1 - now or 0
  if ms > 0 then reply.rated = true end
  return ms
end

local function firstOf(class, key)
  local id = redis.call('ZRANGE', waitingOf(class, key), 0, 0)[1]
  return id and load(id)
end

local function wakeRested()
  if not state.restUntil or now < state.restUntil then return end
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', prefix .. 'resting', '-inf', now)) do seat(key) end
  redis.call('ZREMRANGEBYSCORE', prefix .. 'resting', '-inf', now)
  state.restUntil = tonumber(redis.call('ZRANGE', prefix .. 'resting', 0, 0, 'WITHSCORES')[2])
end

-- Starts a key's first call if the key's own limits allow it, and says whether they did.
local function serve(class, key)
  local ticket = firstOf(class, key)
  if not ticket or (ticket.concurrency and runningOf(key) >= ticket.concurrency) then return false end
  local ms = restMs('starts:' .. key, ticket.rateLimit)
  if ms > 0 then
    redis.call('ZADD', prefix .. 'resting', now + ms, key)
    state.restUntil = math.min(state.restUntil or math.huge, now + ms)
    return false
  end
  unlist(ticket)
  ticket.running, ticket.order = true, nextOrder()
  insert(ticket)
  noteStart(ticket, now)
  post('+', ticket)
  return true
end

local function dispatch()
  wakeRested()
  for _, class in ipairs({ 'real', 'early' }) do
    local line = prefix .. 'line:' .. class
    while state.running < (request.concurrency or math.huge) do
      local key = redis.call('ZRANGE', line, 0, 0)[1]
      if not key then break end
      local ms = restMs('starts', request.rateLimit)
      if ms > 0 and redis.call('EXISTS', waitingOf(class, key)) == 1 then return comeBack(ms) end
      if serve(class, key) then
        state.grants = state.grants + 1
        redis.call('ZADD', line, 2 * state.grants + 1, key)
      else
        redis.call('ZREM', line, key)
      end
    end
  end
  if state.restUntil then comeBack(state.restUntil - now) end
end

local function preempt()
  local youngestFirst, keys = {}, {}
  for _, id in ipairs(redis.call('ZREVRANGE', prefix .. 'early', 0, -1)) do
    local ticket = load(id)
    table.insert(youngestFirst, ticket)
    keys[ticket.key] = true
  end
  for _, key in ipairs(redis.call('ZRANGE', prefix .. 'line:real', 0, #youngestFirst)) do keys[key] = true end

  -- Revokes early calls of one key, or of any, until the wanted slots are free or soon will be. Says how many it found.
  local function makeRoom(key, free, wanted)
    local full = free <= 0
    local victims = {}
    for _, ticket in ipairs(youngestFirst) do
      if ticket.key == (key or ticket.key) then
        if ticket.revoked then free = free + 1 elseif full then table.insert(victims, ticket) end
      end
    end
    for index = 1, math.min(#victims, wanted - free) do
      victims[index].revoked, free = true, free + 1
      save(victims[index])
      post('-', victims[index])
    end
    return math.max(0, math.min(wanted, free))
  end

  local wanted = 0
  for key in pairs(keys) do
    local first = firstOf('real', key)
    if first and restMs('starts:' .. key, first.rateLimit) <= 0 then
      local waiting = redis.call('ZCARD', waitingOf('real', key))
      wanted = wanted + (first.concurrency and makeRoom(key, first.concurrency - runningOf(key), waiting) or waiting)
    end
  end
  if request.concurrency then makeRoom(nil, request.concurrency - state.running, wanted) end
end

local function preemptInTime()
  if state.early <= 0 or state.realWaiting <= 0 then
    state.preemptAt = nil
  elseif state.preemptAt and now >= state.preemptAt then
    state.preemptAt = nil
    preempt()
  else
    state.preemptAt = state.preemptAt or now + PREEMPT_AFTER_MS
    comeBack(state.preemptAt - now)
  end
end
`;
