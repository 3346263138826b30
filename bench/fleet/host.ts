// One host of the fleet. Each of its REPLs streams and runs cell after cell, until the host is told to drain.
import { setTimeout as sleep } from 'node:timers/promises';
import { createRepl, tool, type Repl } from 'sptc';
import { redisLimiter, redisScope } from 'sptc/redis';
import { stream } from '../harness/stream.js';
import { seeded } from '../oolong/random.js';
import { machineMs, type HostSettings, type Services, type ToHost } from './protocol.js';

const TENANTS = 10;
const FILES = Array.from({ length: 20 }, (_, index) => `file-${index}`);
const WRITING_SHARE = 0.25;
const PACE = { chars: 40, ms: 50 };
/** How long the model goes on talking after a cell that reads. It is the time in which an early read can go stale. */
const TALK_MS = 500;

const { url, id, repls, calls, scope, leaseMs, concurrency, rateLimit } = JSON.parse(process.argv[2]!) as HostSettings;
const random = seeded('fleet', id);
const answers = new Map<number, (answer: never) => void>();
let asked = 0;
let draining = false;

process.on('disconnect', () => process.exit());
process.on('message', (message: ToHost) => {
  if (message === 'drain') return void (draining = true);
  answers.get(message.number)!(message.answer as never);
  answers.delete(message.number);
});

function ask<Name extends keyof Services>(
  name: Name,
  ...args: Parameters<Services[Name]>
): Promise<Awaited<ReturnType<Services[Name]>>> {
  process.send!({ number: ++asked, name, args });
  return new Promise((resolve) => answers.set(asked, resolve));
}

const limiter = redisLimiter<number>({
  url,
  name: 'quota',
  leaseMs,
  concurrency,
  rateLimit,
  key: (call) => call.caller,
});
const files = scope === 'redis' ? redisScope({ url, name: 'files', leaseMs }) : 'files';
const tools = {
  llm: tool({ effect: 'pure', limiter, execute: () => ask('llm', machineMs()) }),
  read: tool({ effect: 'read', resources: (file: string) => [file], execute: (file) => ask('read', file) }),
  save: tool({
    effect: 'write',
    resources: ([file]: [file: string, write: string]) => [file],
    execute: (input) => ask('save', ...input),
  }),
};

async function work(repl: Repl, name: string): Promise<void> {
  let readClaimed = false;
  repl.on('call', (event) => (readClaimed ||= event.type === 'claimed' && event.tool === 'read'));
  for (let round = 0; !draining; round++) {
    const file = random.pick(FILES);
    const write = scope && random.fraction() < WRITING_SHARE ? `${name}.${round}` : undefined;
    const source = [
      `const version = ${scope ? `await read('${file}')` : 0};`,
      `for (let part = 0; part < ${calls}; part++) await llm('Summarise part ' + part);`,
      write ? `await save(['${file}', '${write}']);` : '',
      'version',
    ].join('\n');
    const cell = repl.cell();
    readClaimed = false;
    await stream(source, cell.write, PACE);
    if (scope) await sleep(TALK_MS);
    const current = scope ? await ask('read', file) : 0;
    const { value, error, stats } = await cell.run();
    const stale = !error && (value as number) < current;
    await ask('finished', {
      ms: stats.runMs,
      error: error?.message,
      stale,
      readClaimed,
      wrote: error ? undefined : write,
    });
  }
}

const workers: Promise<void>[] = [];
for (let index = 0; index < repls; index++)
  workers.push(work(await createRepl({ tools, scope: files, caller: index % TENANTS }), `${id}.${index}`));
await ask('ready');
await Promise.all(workers);
process.disconnect();
