import { expect, test } from 'vitest';
import { logged } from '../support/repl.js';
import { desk } from './desk.js';
import { suspendsIn } from './either-language.js';

suspendsIn('python');

const python = (options = {}) => desk({ language: 'python', speculation: 'off', ...options });

test('threads are suspended, and no handler of the cell runs for that', async () => {
  const at = python();
  const first = await (
    await at.open()
  ).run(`from concurrent.futures import ThreadPoolExecutor, wait
def one(n):
    try: return send(llm(n))
    except BaseException: note('caught')
with ThreadPoolExecutor(3) as pool:
    done, _ = wait([pool.submit(one, n) for n in range(6)])
    results = [future.result() for future in done]
note(results); send('last'); results`);
  const { value } = await at.finish(first);
  expect([at.note.inputs(), at.llm.calls.length, at.send.calls.length]).toEqual([[value], 6, 7]);
});

test('tasks start, and come out of sets, in the same order each time', async () => {
  const at = python({ tools: { ask: logged(undefined, { blocking: false }).tool } });
  const repl = await at.open();
  await repl.run(
    'import asyncio\nlitter = [ask(n) for n in range(99)]\nfor each in litter: each.close()\ndel litter, each',
  );
  const first = await repl.run(`results = [await each for each in asyncio.as_completed([ask(n) for n in range(20)])]
done, _ = await asyncio.wait({asyncio.create_task(ask(n)) for n in range(20)})
results += [task.result() for task in done]
note(results); send(1); results`);
  expect([(await at.finish(first)).value]).toEqual(at.note.inputs());
});

test('a set from an earlier cell is walked in the order that it had', async () => {
  const at = python();
  const repl = await at.open();
  await repl.run(`sets = [{f'{size} {n}' for n in range(size)} for size in [*range(2, 90), 700, 3000]]
sets += [each | {0.5} for each in sets] + [{n * n * 8 for n in range(size)} for size in range(2, 30)]
for each in sets[20:40]: each.difference_update(list(each)[::3])`);
  const result = await at.finish(await repl.run(`for each in sets: note(list(each))\nsend(1)`));
  expect([result.error?.message, result.value]).toEqual([undefined, 'sent 1']);
});
