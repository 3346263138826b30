import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Lanes } from '../../sandbox/process/lanes.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Asks for `count` pieces of work, each of which ends when the test says so. */
function ask(lanes, count) {
  const started = [];
  const work = Array.from({ length: count }, (_, index) => {
    const piece = {};
    const ended = new Promise((resolve, reject) => Object.assign(piece, { resolve, reject }));
    piece.result = lanes.run(() => (started.push(index), ended));
    return piece;
  });
  return { started, work };
}

test('work starts in the order of asking, as lanes come free by success or failure', async () => {
  const { started, work } = ask(new Lanes(2), 5);
  await vi.advanceTimersByTimeAsync(0);
  expect(started).toEqual([0, 1]);

  work[1].resolve('done');
  expect(await work[1].result).toBe('done');
  expect(started).toEqual([0, 1, 2]);

  work[0].reject(new Error('failed'));
  await expect(work[0].result).rejects.toThrow('failed');
  expect(started).toEqual([0, 1, 2, 3]);
});

test('long work gives up its lane, and only once', async () => {
  const { started, work } = ask(new Lanes(1), 3);
  await vi.advanceTimersByTimeAsync(10);
  expect(started).toEqual([0, 1]);

  work[0].resolve();
  await vi.advanceTimersByTimeAsync(1);
  expect(started).toEqual([0, 1]);
});
