import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Spending } from '../../src/agent/spending.js';

test('waste is what was spent at or below a wasted call, counted once, in any order', () => {
  const parents = [-1, 0, 0, 1, 1, 3, 3, 2];
  const steps = fc.array(
    fc.record({ at: fc.integer({ min: 1, max: 7 }), tokens: fc.option(fc.nat(100), { freq: 3 }) }),
  );
  fc.assert(
    fc.property(steps, (list) => {
      const accounts: Spending[] = [];
      for (const parent of parents) accounts.push(new Spending(accounts[parent]));
      const off = new Set<number>();
      for (const { at, tokens } of list) {
        if (tokens !== null) accounts[at].charge({ inputTokens: tokens });
        else if (off.size < off.add(at).size) accounts[at].writeOff();
      }
      const wasted = (at: number): boolean => at > 0 && (off.has(at) || wasted(parents[at]));
      const total = (some: typeof list) => some.reduce((sum, { tokens }) => sum + (tokens ?? 0), 0);
      expect(accounts[0].spent.inputTokens).toBe(total(list));
      expect(accounts[0].wasted.inputTokens).toBe(total(list.filter(({ at }) => wasted(at))));
    }),
    { seed: 1, numRuns: 500 },
  );
});
