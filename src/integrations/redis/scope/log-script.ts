// The writes of one scope. A write is logged before it starts and again when it has ended, and a host that reads early
// fetches what is new in the log. Redis does not look inside a write: the hosts work out what overlaps.
//
//   state      JSON: the log's generation, and how many lines it has ever had
//   log        list: the latest lines. `+WRITE` has begun, and `-WRITE` has ended.
//   open       hash: id -> WRITE, for those in progress
//   due        sorted set: their ids, by when their hosts must be heard from again
//   overdue    set: those of them that have been given a last chance
import { RETURN_MS, defineScript, type ServerReply } from '../script.js';

/** A host that falls further behind than this drops its early reads, and starts again from the open writes. */
const LOG_LINES = 4096;
const LOG_MS = 60_000;
/** A scope that nobody writes to leaves nothing in Redis after this long. */
const KEEP_MS = 3_600_000;

/** How far a host has read. */
export interface Cursor {
  generation: string;
  lines: number;
}

export interface StoredWrite {
  id: string;
  text: string;
}

export interface LogRequest {
  /** New, or still in progress. */
  begun: StoredWrite[];
  ended: StoredWrite[];
  leaseMs: number;
  watching: boolean;
  cursor?: Cursor;
}

export interface LogReply extends ServerReply {
  /** For a host that is watching. */
  cursor?: Cursor;
  /** The log does not reach back to the host's cursor, so `lines` has the open writes instead. */
  afresh?: true;
  lines?: string[];
}

export const LOG_SCRIPT = defineScript(`
local state = decode(redis.call('GET', prefix .. 'state'))
local changed = #request.begun > 0
if not state or state.epoch ~= server.epoch then
  state, changed = { epoch = server.epoch, generation = instant, lines = 0 }, true
end

local function log(line)
  redis.call('RPUSH', prefix .. 'log', line)
  state.lines, changed = state.lines + 1, true
end

local function finish(id, text)
  redis.call('HDEL', prefix .. 'open', id)
  redis.call('ZREM', prefix .. 'due', id)
  redis.call('SREM', prefix .. 'overdue', id)
  if text then log('-' .. text) end
end

for _, write in ipairs(request.begun) do
  if redis.call('HSET', prefix .. 'open', write.id, write.text) == 1 then log('+' .. write.text) end
  redis.call('ZADD', prefix .. 'due', now + request.leaseMs / 2, write.id)
  redis.call('SREM', prefix .. 'overdue', write.id)
end
for _, write in ipairs(request.ended) do finish(write.id, write.text) end

-- The second half of a lease is counted from when the silence is noticed, since it may be Redis that was away.
local due = redis.call('ZRANGEBYSCORE', prefix .. 'due', '-inf', now, 'WITHSCORES')
for index = 1, #due, 2 do
  local id, halfMs = due[index], request.leaseMs / 2
  if redis.call('SADD', prefix .. 'overdue', id) == 1 then
    redis.call('ZADD', prefix .. 'due', math.max(due[index + 1] + halfMs, now + math.min(${RETURN_MS}, halfMs)), id)
    changed = true
  else
    finish(id, redis.call('HGET', prefix .. 'open', id))
  end
end

if changed then
  redis.call('SET', prefix .. 'state', cjson.encode(state), 'PX', ${KEEP_MS} + request.leaseMs)
  redis.call('LTRIM', prefix .. 'log', -${LOG_LINES}, -1)
  redis.call('PEXPIRE', prefix .. 'log', ${LOG_MS})
  if #request.begun + #due > 0 then
    for _, name in ipairs({ 'open', 'due', 'overdue' }) do redis.call('PEXPIRE', prefix .. name, ${KEEP_MS} + request.leaseMs) end
  end
end

if request.watching then
  local cursor = request.cursor
  local missed = cursor and cursor.generation == state.generation and state.lines - cursor.lines or -1
  local lines = missed > 0 and redis.call('LRANGE', prefix .. 'log', -missed, -1) or {}
  if #lines ~= missed then
    reply.afresh, lines = true, {}
    for index, text in ipairs(redis.call('HVALS', prefix .. 'open')) do lines[index] = '+' .. text end
  end
  reply.cursor = { generation = state.generation, lines = state.lines }
  reply.lines = #lines > 0 and lines or nil
end
`);
