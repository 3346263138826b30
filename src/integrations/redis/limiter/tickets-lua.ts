/** The part of the queue's script that keeps its tickets. Only `insert` and `remove` change the counts. */
export const TICKETS = `
local function hostOf(id) return id:match('^[^:]+') end
local function load(id) return decode(redis.call('HGET', prefix .. 'tickets:' .. hostOf(id), id)) end
local function save(ticket) redis.call('HSET', prefix .. 'tickets:' .. hostOf(ticket.id), ticket.id, cjson.encode(ticket)) end
local function waitingOf(class, key) return prefix .. 'waiting:' .. class .. ':' .. key end
local function runningOf(key) return tonumber(redis.call('HGET', prefix .. 'running', key)) or 0 end

local function count(hash, key, change)
  local total = redis.call('HINCRBY', prefix .. hash, key, change)
  if total <= 0 then redis.call('HDEL', prefix .. hash, key) end
  return total
end

-- A key that comes to the line goes ahead of the one that had the last turn, whose score is one more than this.
local function lineUp(class, key) redis.call('ZADD', prefix .. 'line:' .. class, 'NX', 2 * state.grants, key) end

local function seat(key)
  for _, class in ipairs({ 'real', 'early' }) do
    if redis.call('EXISTS', waitingOf(class, key)) == 1 then lineUp(class, key) end
  end
end

local function countRunning(ticket, change)
  state.running = state.running + change
  if ticket.class == 'early' then state.early = state.early + change end
  if ticket.parent then state.parents = state.parents + change end
  if not ticket.concurrency then return end
  count('running', ticket.key, change)
  if not ticket.parent then return end
  local jammed = count('parents', ticket.key, change) >= ticket.concurrency
  redis.call(jammed and 'SADD' or 'SREM', prefix .. 'jammed', ticket.key)
end

local function insert(ticket)
  save(ticket)
  if ticket.running then
    countRunning(ticket, 1)
    if ticket.class == 'early' then redis.call('ZADD', prefix .. 'early', ticket.order, ticket.id) end
  else
    if ticket.class == 'real' then state.realWaiting = state.realWaiting + 1 end
    redis.call('ZADD', waitingOf(ticket.class, ticket.key), ticket.order - ticket.priority * 2 ^ 32, ticket.id)
    lineUp(ticket.class, ticket.key)
  end
end

-- Its key stays in the line, and leaves when its turn finds nothing to start.
local function unlist(ticket)
  if ticket.running then
    countRunning(ticket, -1)
    if ticket.class == 'early' then redis.call('ZREM', prefix .. 'early', ticket.id) end
    if ticket.concurrency then seat(ticket.key) end
  else
    if ticket.class == 'real' then state.realWaiting = state.realWaiting - 1 end
    redis.call('ZREM', waitingOf(ticket.class, ticket.key), ticket.id)
  end
end

local function remove(ticket)
  if not ticket then return end
  unlist(ticket)
  redis.call('HDEL', prefix .. 'tickets:' .. hostOf(ticket.id), ticket.id)
end

local function nextOrder()
  state.arrivals = state.arrivals + 1
  return state.arrivals
end

-- A ticket that its host takes to be waiting may have a grant in the mail.
local function update(ticket)
  local known = load(ticket.id)
  if known then unlist(known) end
  ticket.running = ticket.running or (known and known.running)
  ticket.order = known and known.order or nextOrder()
  insert(ticket)
end

local function dropTickets(host, keepStarted)
  local tickets = redis.call('HVALS', prefix .. 'tickets:' .. host)
  local uncollected = {}
  for _, letter in ipairs(keepStarted and redis.call('LRANGE', prefix .. 'mail:' .. host, 0, -1) or {}) do
    uncollected[letter] = true
  end
  redis.call('DEL', prefix .. 'mail:' .. host)
  for _, text in ipairs(tickets) do
    local ticket = cjson.decode(text)
    if not keepStarted or not ticket.running or uncollected['+' .. ticket.id] then remove(ticket) end
  end
end

local function noteStart(ticket, at)
  for starts, rate in pairs({ starts = request.rateLimit, ['starts:' .. ticket.key] = ticket.rateLimit }) do
    redis.call('ZADD', prefix .. starts, at, ticket.id)
    redis.call('ZREMRANGEBYSCORE', prefix .. starts, '-inf', now - rate.intervalMs - 1)
    redis.call('PEXPIRE', prefix .. starts, rate.intervalMs + 1)
  end
end
`;
