import { expect, test } from 'vitest';
import { keepBash } from '../bash/support.js';
import { desk } from './desk.js';

keepBash();

const bash = (options = {}) => desk({ language: 'bash', ...options });

test('a cell goes on in another REPL, with no call made and nothing printed twice', async () => {
  const at = bash({ variables: { who: 'ann' } });
  const repl = await at.open();
  await repl.run('echo before > log');
  const first = await repl.run(
    'draft=$(llm "$who"); echo one | tee -a log; note "$draft" >/dev/null\nsend "$draft"; cat log',
  );
  expect(first).toMatchObject({ output: 'one\n', error: { name: 'SuspendedError', toolName: 'send', line: 2 } });
  at.answer();
  expect(await at.resume(first)).toMatchObject({ output: 'sent <ann>\nbefore\none\n', notes: [] });
  expect([at.llm.inputs(), at.note.inputs(), at.send.inputs()]).toEqual([['ann'], ['<ann>'], ['<ann>']]);
});

test('a refusal is a failed command', async () => {
  const at = bash();
  const first = await (await at.open()).run('send a 2>/dev/null || echo refused');
  at.answer(false);
  expect([(await at.resume(first)).output, at.send.inputs()]).toEqual(['refused\n', []]);
});

test('jobs, timers, the clock and chance are replayed as they were', async () => {
  const at = bash();
  const first = await (
    await at.open()
  ).run(`for n in 1 2 3; do { sleep 0.0$((4 - n)); llm $n >> order; send $n >/dev/null; } & done
seen="$RANDOM $(date +%s%N) $(mktemp)"; note "$seen" >/dev/null; wait
order=$(cat order); note "$order" >/dev/null; send last >/dev/null; echo "$seen$order"`);
  const { output, error } = await at.finish(first);
  expect([error, output]).toEqual([undefined, `${at.note.inputs().join('')}\n`]);
  expect([at.llm.calls.length, at.send.calls.length]).toEqual([3, 4]);
});
