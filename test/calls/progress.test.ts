import { expect, test } from 'vitest';
import { gated } from '../support/repl.js';
import { rig, tick } from './rig.js';

const story = ({ events }) => events.map(({ type, data }) => (type === 'progress' ? data : type));

test('an early call reports under its id, before and after the program asks for it', async () => {
  const build = gated();
  const repl = rig({ build });
  await repl.want([['build', 1]]);
  const [{ call, resolve }] = build.calls;
  call.progress('one');
  await repl.call('build', 1);
  call.progress('two');
  resolve();
  await tick();
  call.progress('too late');
  expect(story(repl)).toEqual(['launched', 'one', 'requested', 'two', 'settled', 'claimed']);
  expect(repl.events[1]).toMatchObject({ type: 'progress', id: call.id, cell: 1, tool: 'build', args: [1], line: 1 });
});

test('a flood is thinned out, and its last report comes before the ending', async () => {
  const build = gated({ effect: 'write' });
  const repl = rig({ build });
  await repl.call('build', 1);
  const [{ call, resolve }] = build.calls;
  for (let step = 1; step <= 100_000; step++) call.progress(step);
  expect(story(repl).at(-1)).toBe(256);
  await tick(100);
  call.progress('nearly');
  call.progress('done');
  resolve();
  await tick();
  expect(story(repl).slice(-4)).toEqual([256, 100_000, 'done', 'ran']);
});

test('nothing follows the ending of an aborted call', async () => {
  const build = gated();
  const repl = rig({ build });
  await repl.call('build', 1);
  for (let step = 1; step <= 300; step++) build.calls[0].call.progress(step);
  repl.abort();
  build.calls[0].call.progress('stopping');
  await tick(200);
  expect(story(repl).slice(-2)).toEqual([256, 'ran']);
});
