import { expect, test } from 'vitest';
import { tool } from '../../src/index.js';
import { gated, logged, until } from '../support/repl.js';
import { keepPython, python, valueOf } from './support.js';

keepPython();

const prelude = 'import asyncio, queue, threading, time\nfrom concurrent.futures import *';

test.each([
  ['map', 6, 'llm.map(range(6))'],
  ['a pool', 3, 'with ThreadPoolExecutor(3) as pool: out = list(pool.map(llm, range(6)))\nout'],
  [
    'as_completed',
    6,
    'pool = ThreadPoolExecutor()\n[f.result() for f in as_completed(pool.submit(llm, i) for i in range(6))]',
  ],
  [
    'threads with a semaphore',
    2,
    `out, gate = [0] * 6, threading.Semaphore(2)
def work(i):
    with gate: out[i] = llm(i)
threads = [threading.Thread(target=work, args=(i,)) for i in range(6)]
for thread in threads: thread.start()
for thread in threads: thread.join()
out`,
  ],
  [
    'a pool with a lock',
    1,
    `lock = threading.Lock()
def work(i):
    with lock: return llm(i)
list(ThreadPoolExecutor(3).map(work, range(6)))`,
  ],
  [
    'asyncio.run in each worker',
    6,
    'await 0\nlist(ThreadPoolExecutor().map(lambda i: asyncio.run(later(i)), range(6)))',
  ],
  ['gather', 6, 'await asyncio.gather(*map(later, range(6)))'],
  ['gather of plain values', 1, 'await asyncio.gather(*map(llm, range(6)))'],
  ['to_thread', 6, 'await asyncio.gather(*(asyncio.to_thread(llm, i) for i in range(6)))'],
  [
    'asyncio.run with a semaphore, in a cell that awaits',
    2,
    `async def work(i, gate):
    async with gate: return await later(i)
async def main():
    gate = asyncio.Semaphore(2)
    async with asyncio.TaskGroup() as group: tasks = [group.create_task(work(i, gate)) for i in range(6)]
    return [task.result() for task in tasks]
await asyncio.sleep(0)
asyncio.run(main())`,
  ],
])('%s has %i calls in progress at once', async (_, width, source) => {
  const calls = [];
  const execute = (input) => new Promise((resolve) => calls.push(() => resolve(input * 2)));
  const repl = await python({ prelude, tools: { llm: tool({ execute }), later: tool({ execute, blocking: false }) } });
  const result = valueOf(repl, source);
  for (let done = 0; done < 6; done += width) {
    await until(() => calls.length >= done + width);
    expect(calls).toHaveLength(done + width);
    for (const finish of calls.slice(done).reverse()) finish();
  }
  expect(await result).toEqual([0, 2, 4, 6, 8, 10]);
});

test('workers on a queue do all its items', async () => {
  const repl = await python({ prelude, tools: { llm: logged().tool } });
  const { value, error } = await repl.run(`items, out = queue.Queue(), []
def work():
    while True:
        out.append(llm(items.get()))
        items.task_done()
for _ in range(2): threading.Thread(target=work, daemon=True).start()
for i in range(3): items.put(i)
items.join()
sorted(out)`);
  expect({ value, error }).toEqual({ value: ['<0>', '<1>', '<2>'], error: undefined });
});

test('a daemon that only sleeps does not hold the cell', async () => {
  const repl = await python({ prelude });
  const source =
    'def tick():\n    while True: time.sleep(0.01)\nthreading.Thread(target=tick, daemon=True).start()\ntime.sleep(0.03)\n1';
  expect(await repl.run(source)).toMatchObject({ value: 1, notes: [expect.stringContaining('ended while idle')] });
});

test('each worker has a name and local data of its own', async () => {
  const repl = await python({ prelude, tools: { llm: logged().tool } });
  const source = `local = threading.local()
def work(i):
    local.i = i
    llm(i)
    return [local.i, threading.current_thread().name]
list(ThreadPoolExecutor(2, "w").map(work, range(2)))`;
  expect(await valueOf(repl, source)).toEqual([
    [0, 'w_0'],
    [1, 'w_1'],
  ]);
});

test('a wait that nothing can end is an error', async () => {
  const repl = await python({ prelude });
  expect((await repl.run('threading.Event().wait()')).error.message).toContain('This would wait forever');
  expect((await repl.run('await asyncio.Event().wait()')).error.message).toContain('nothing can finish');
  expect(await valueOf(repl, 'threading.Event().wait(0.01)')).toBe(false);
});

test('sleeps take their time, a timeout ends an await, and a task that outlives its cell is cancelled', async () => {
  const slow = gated({ blocking: false });
  const repl = await python({ prelude, tools: { slow: slow.tool } });
  const source = 'start = time.monotonic()\ntime.sleep(0.02)\nawait asyncio.sleep(0.02)\ntime.monotonic() - start';
  expect(await valueOf(repl, source)).toBeGreaterThan(0.039);
  repl.on('output', async () => (await until(() => slow.calls[0])).resolve(1));
  const late = await repl.run('try: await asyncio.wait_for(slow(1), 0.05)\nexcept TimeoutError: print("late")');
  expect(late.output).toBe('late\n');
  expect((await repl.run('task = asyncio.create_task(asyncio.sleep(99))\nawait 1')).notes).toEqual([
    expect.stringContaining('cancelled'),
  ]);
});

test('a cell waits for the work that it started', async () => {
  const save = logged(undefined, { effect: 'write' });
  const repl = await python({
    prelude,
    tools: { save: save.tool, later: logged(undefined, { blocking: false }).tool },
  });
  await valueOf(repl, 'future = ThreadPoolExecutor().submit(save, 1)');
  await valueOf(repl, 'async def work(): save(await later(2))\ntask = asyncio.create_task(work())\nawait None');
  expect(save.inputs()).toEqual([1, '<2>']);
});

test('no failure of a write goes unreported', async () => {
  const execute = (input) => Promise.reject(new Error(`full ${input}`));
  const repl = await python({ prelude, tools: { save: tool({ execute }), later: tool({ execute, blocking: false }) } });
  for (const source of [
    'ThreadPoolExecutor().submit(save, 1)',
    'save.map([0, 1])',
    'async def work(): await later(1)\ntask = asyncio.create_task(work())\nawait None',
    'try: await asyncio.gather(later(0), later(1))\nexcept ToolError: pass',
  ])
    expect((await repl.run(source)).notes[0]).toMatch(/^These writes failed.*\(full 1\)\.$/);
  await valueOf(repl, 'try: ThreadPoolExecutor().submit(save, 1).result()\nexcept ToolError: pass');
  await valueOf(repl, 'try: await asyncio.create_task(later(1))\nexcept ToolError: pass');
  expect((await repl.run('later(1)\npass')).output).toContain("coroutine 'later' was never awaited");
});
