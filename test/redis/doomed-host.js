// A host that takes the one slot, starts a write that never ends, queues more calls, and waits to be killed.
import { createRepl, tool } from 'sptc';
import { redisLimiter, redisScope } from 'sptc/redis';

const common = { url: process.argv[2], leaseMs: 4000 };
const save = tool({
  limiter: redisLimiter({ ...common, name: 'quota', concurrency: 1 }),
  execute: () => new Promise(() => process.send('writing')),
});
const repl = await createRepl({ tools: { save }, scope: redisScope({ ...common, name: 'files' }) });
await repl.run('await Promise.all([1, 2, 3].map((n) => save(n)))');
