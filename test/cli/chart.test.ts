import { expect, test } from 'vitest';
import { chartLines, rowsOf } from '../../src/cli/run/chart.js';

test('the calls below a wasted one are shown as wasted, though its child claimed them', () => {
  const call = (tool, outcome, children = []) => ({ kind: 'call', tool, outcome, children, times: { launched: 0 } });
  const spans = [call('agent', 'wasted', [call('inner', 'claimed')]), call('other', 'claimed')];
  const [, , inner, other] = chartLines(rowsOf(spans), { scale: 10, now: 10 });
  expect([inner, other]).toEqual([
    expect.stringMatching(/inner.*wasted \(with its parent\)$/),
    expect.stringMatching(/other.*claimed$/),
  ]);
});
