import { expect, onTestFinished, test, vi } from 'vitest';
import { Suspender } from '../../src/repl/suspension/suspender.js';

test('the wait for calls in flight ends at wallMs, though the timer is ahead of the clock', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const draining = new Suspender({ host: { limits: { wallMs: 3_600_000 } } }, {}).drain(() => false);
  vi.runAllTimers();
  expect(await draining).toMatchObject({ name: 'LimitError' });
});
