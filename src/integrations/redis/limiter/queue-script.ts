// The queue that all hosts share. It follows the rules of limits/local-queue.ts.
//
// Each host is the authority on its own tickets, and Redis only puts them in order. A host says what has changed, and
// after any doubt it *joins*: Redis forgets the host's tickets, and is told them again. So a lost reply, a request that
// runs late and a restart all have one remedy. A grant waits in the host's *mail* until its next request collects it.
//
//   state                 JSON: counts, the times of pending work, and each tool's back-off
//   hosts                 hash: host -> JSON
//   tickets:HOST          hash: ticket -> JSON
//   mail:HOST             list: `+ticket` is granted, `-ticket` is revoked
//   line:CLASS            sorted set: the keys that take turns, where CLASS is real or early
//   waiting:CLASS:KEY     sorted set: tickets, by priority and then in order
//   resting               sorted set: keys, by when their own rate allows a start
//   early                 sorted set: the early tickets that are running, oldest first
//   running, parents      hashes: key -> how many are running, and how many of those wait for children
//   jammed                set: the keys whose slots are all held by such calls
//   starts, starts:KEY    sorted sets: tickets, by when they started
import { FORGET_AFTER_MS, type Pause } from '../../../limits/back-off.js';
import { PREEMPT_AFTER_MS } from '../../../limits/slots.js';
import type { CallLimits } from '../../../types.js';
import { RETURN_MS, defineScript, type ServerReply } from '../script.js';
import { TICKETS } from './tickets-lua.js';
import { TURNS } from './turns-lua.js';

const SWEEP_MS = 100;

export interface TicketRecord extends CallLimits {
  /** Its host's id, a colon and a number. */
  id: string;
  key: string;
  class: 'real' | 'early';
  priority: number;
  running: boolean;
  parent: boolean;
}

/** When a call really started, which is a little after its grant. */
export interface StartRecord extends Pick<TicketRecord, 'id' | 'key' | 'rateLimit'> {
  agoMs: number;
}

export interface PauseRecord extends Pause {
  id: string;
  tool: string;
}

export interface QueueRequest extends CallLimits {
  host: string;
  /** One more than the host's last. */
  number: number;
  join: boolean;
  channel: string;
  /** After this long in silence the host's waiting tickets are dropped, and after `leaseMs` its running ones. */
  quietMs: number;
  leaseMs: number;
  tickets: TicketRecord[];
  released: string[];
  starts: StartRecord[];
  pauses: PauseRecord[];
}

export interface QueueReply extends ServerReply {
  /** Nothing was done, because Redis has lost track of the host. */
  mustJoin?: true;
  mail?: string[];
  /** There is work that only the passing of time allows. */
  againInMs?: number;
  /** It is a rate that holds calls back. */
  rated?: true;
  /** Every slot, or every slot of these keys, is held by a call that waits for its children. */
  allJammed?: true;
  jammed?: string[];
  pauses?: PauseRecord[];
}

export const QUEUE_SCRIPT = defineScript(`
local me = decode(redis.call('HGET', prefix .. 'hosts', request.host))
local overtaken = me and request.number <= me.number
if overtaken or not (request.join or (me and not me.quietAt and request.number == me.number + 1)) then
  reply.mustJoin = true
  return cjson.encode(reply)
end

local state = decode(redis.call('GET', prefix .. 'state'))
  or { running = 0, early = 0, parents = 0, realWaiting = 0, arrivals = 0, grants = 0, sweptAt = 0, pauses = {} }
local PREEMPT_AFTER_MS = ${PREEMPT_AFTER_MS}
${TICKETS}
${TURNS}

-- A host that has gone quiet first loses what it has not started, so that it does not soak up the slots. The rest of
-- its lease is counted from when that is noticed, since it may be Redis that was away.
local function sweep()
  local hosts = redis.call('HGETALL', prefix .. 'hosts')
  for index = 1, #hosts, 2 do
    local id, host = hosts[index], cjson.decode(hosts[index + 1])
    local silentMs = now - host.heardAt
    if not host.quietAt and silentMs > host.quietMs then
      host.quietAt = now
      redis.call('HSET', prefix .. 'hosts', id, cjson.encode(host))
      dropTickets(id, true)
    elseif host.quietAt and silentMs > host.leaseMs and now - host.quietAt > math.min(${RETURN_MS}, host.leaseMs / 2) then
      redis.call('HDEL', prefix .. 'hosts', id)
      dropTickets(id, false)
    end
  end
  state.sweptAt = now
end

local function sharePauses()
  for _, pause in ipairs(request.pauses) do
    local known = state.pauses[pause.tool]
    pause.endsAt = math.ceil(now + pause.leftMs)
    if known and pause.rounds > 0 then pause.endsAt = math.max(pause.endsAt, known.endsAt) end
    if known or pause.rounds > 0 then state.pauses[pause.tool] = pause end
  end
  for tool, pause in pairs(state.pauses) do
    pause.leftMs = pause.endsAt - now
    if pause.leftMs < -${FORGET_AFTER_MS} then state.pauses[tool] = nil else append(reply, 'pauses', pause) end
  end
end

redis.call('HSET', prefix .. 'hosts', request.host, cjson.encode({
  number = request.number, heardAt = now, quietMs = request.quietMs, leaseMs = request.leaseMs, channel = request.channel,
}))
if request.join then dropTickets(request.host, false) end
if math.abs(now - state.sweptAt) >= ${SWEEP_MS} then sweep() end
for _, id in ipairs(request.released) do remove(load(id)) end
for _, ticket in ipairs(request.tickets) do update(ticket) end
for _, start in ipairs(request.starts) do noteStart(start, now - start.agoMs) end
sharePauses()

if not request.join then
  reply.mail = redis.call('LRANGE', prefix .. 'mail:' .. request.host, 0, -1)
  if #reply.mail > 0 then redis.call('DEL', prefix .. 'mail:' .. request.host) else reply.mail = nil end
end
if reply.opensInMs then
  comeBack(reply.opensInMs)
else
  dispatch()
  preemptInTime()
end
if state.parents > 0 then
  reply.allJammed = request.concurrency and state.parents >= request.concurrency or nil
  for _, key in ipairs(redis.call('SMEMBERS', prefix .. 'jammed')) do append(reply, 'jammed', key) end
end
redis.call('SET', prefix .. 'state', cjson.encode(state))
`);
