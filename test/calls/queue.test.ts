import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LocalQueue } from '../../src/limits/local-queue.js';

test('however calls come and go, they start in order, and fill the slots exactly', async () => {
  const steps = fc.array(fc.record({ ends: fc.option(fc.nat(), { freq: 2 }), pauses: fc.boolean() }), {
    size: 'medium',
  });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 4 }), steps, async (concurrency, script) => {
    const queue = new LocalQueue({ concurrency });
    const running = [];
    let [entered, started, ended] = [0, 0, 0];
    for (const { ends, pauses } of script) {
      if (ends === null) {
        const number = entered++;
        const ticket = { id: `${number}`, priority: 0, sponsoredAt: 0, queued() {} };
        queue.acquire(ticket, ({ release }) => running.push({ release, inTurn: number === started++ }));
      } else {
        for (const { release } of running.splice(ends % running.length, 1)) {
          ended++;
          // A parent gives its slot to a child, and releases it again when it ends.
          release();
          release();
        }
      }
      if (pauses) await turn();
      expect(running.every(({ inTurn }) => inTurn)).toBe(true);
      expect(running.length).toBeLessThanOrEqual(concurrency);
      if (pauses) expect(running).toHaveLength(Math.min(concurrency, entered - ended));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
