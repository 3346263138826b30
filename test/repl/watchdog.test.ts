import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Watchdog } from '../../sandbox/process/watchdog.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('an entry is stuck a second past its own limit, whatever came before it', () => {
  const stuck = vi.fn();
  const watchdog = new Watchdog(stuck);
  watchdog.start(120_000);
  vi.advanceTimersByTime(2500);
  watchdog.stop();
  watchdog.start(200);
  vi.advanceTimersByTime(1199);
  expect(stuck).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(stuck).toHaveBeenCalledOnce();
});

test('entries that end in time raise no alarm, and leave no timer', () => {
  const stuck = vi.fn();
  const watchdog = new Watchdog(stuck);
  for (let entry = 0; entry < 50; entry++) {
    watchdog.start(100);
    vi.advanceTimersByTime(90);
    watchdog.stop();
  }
  vi.advanceTimersByTime(1000);
  expect([stuck.mock.calls.length, vi.getTimerCount()]).toEqual([0, 0]);
});
