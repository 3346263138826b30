// Every Lua script takes one request as JSON, gives one reply as JSON, and tells the time by Redis's clock alone.
import { createHash } from 'node:crypto';

/** What every key begins with. Hosts with another version of the scripts' data do not see each other. */
export const ROOT = 'sptc:1:';

/** How long hosts have to come back and say what they are running, once Redis has lost its data or been away. */
export const RETURN_MS = 2000;
/** A host that is new cannot tell a first use from a restart. It waits this long for an older one to say which. */
const FIRST_USE_MS = 250;

export interface Script {
  source: string;
  sha: string;
}

/** What every reply says of the server. */
export interface ServerReply {
  /** Changes whenever Redis may have lost data. */
  epoch: string;
  /** Set while the hosts are coming back. Until then, what Redis holds is not the whole truth. */
  opensInMs?: number;
}

const OPENING = `
local prefix, request, knownEpoch = KEYS[1], cjson.decode(ARGV[1]), ARGV[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local instant = time[1] .. '.' .. time[2]

local function decode(text) return text and cjson.decode(text) or nil end

-- cjson writes an empty list as an object, so a list exists only once it has an item.
local function append(holder, name, item)
  holder[name] = holder[name] or {}
  table.insert(holder[name], item)
end

local stored = redis.call('GET', KEYS[2])
local server = decode(stored)
-- A server that restarts from its disk, or a replica that takes over, has data that looks whole and is not.
local info = request.greeting and redis.pcall('INFO', 'server')
local run = type(info) == 'string' and info:match('run_id:(%x+)') or nil
if not server or (run and server.run and run ~= server.run) then
  server, stored = { epoch = instant, bornAt = now, closedMs = ${FIRST_USE_MS} }, nil
end
if run and not server.run then server.run, stored = run, nil end
if knownEpoch ~= '' and knownEpoch ~= server.epoch then server.closedMs, stored = ${RETURN_MS}, nil end
if not stored then redis.call('SET', KEYS[2], cjson.encode(server)) end

local reply = { epoch = server.epoch }
local age = now - server.bornAt
if age >= 0 and age < server.closedMs then reply.opensInMs = server.closedMs - age end
`;

/** `body` reads `request`, `prefix` and `now`, and fills `reply`. */
export function defineScript(body: string): Script {
  const source = `${OPENING}\n${body}\nreturn cjson.encode(reply)`;
  return { source, sha: createHash('sha1').update(source).digest('hex') };
}

export const GREETING = defineScript('');
