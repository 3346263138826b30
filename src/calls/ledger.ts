// What tools report of their costs. Whether a cost was wasted is known only later, when its call is dropped, or one that
// it served. So a cell keeps each call's sums apart, and sorts them only as it ends.
import { check, record, type Rule } from '../common/check.js';
import type { Amounts, CellStats } from '../types.js';

/** What became of one execution. It stands apart, so that a ledger does not keep the execution's arguments alive. */
export interface Fate {
  wasted: boolean;
}

type Sums = Map<string, number>;

const AMOUNT: Rule = { test: Number.isFinite, expected: 'a finite number' };

/** A checked copy of what a tool reported. A provider may leave a count out, so `undefined` is passed over. */
export function readAmounts(given: Partial<Amounts>): Amounts {
  check('The amounts of call.report', given, record);
  const entries = Object.entries(given).filter(([, amount]) => amount !== undefined);
  for (const [name, amount] of entries) check(`The amount '${name}' of call.report`, amount, AMOUNT);
  return Object.freeze(Object.fromEntries(entries) as Amounts);
}

function add(sums: Sums, amounts: Iterable<[string, number]>): void {
  for (const [name, amount] of amounts) sums.set(name, (sums.get(name) ?? 0) + amount);
}

/** The costs of one cell's calls, and of all the calls below them. */
export class Ledger {
  readonly #lines = new Map<Fate, { chain: readonly Fate[]; sums: Sums }>();

  /** `chain` runs from the call that reported up to the cell's own call. If any of them is wasted, so is the cost. */
  enter(chain: readonly Fate[], amounts: Amounts): void {
    const line = this.#lines.get(chain[0]!) ?? { chain, sums: new Map() };
    this.#lines.set(chain[0]!, line);
    add(line.sums, Object.entries(amounts));
  }

  totals(): Pick<CellStats, 'reported' | 'reportedWasted'> {
    const all: Sums = new Map();
    const wasted: Sums = new Map();
    for (const { chain, sums } of this.#lines.values()) {
      add(all, sums);
      if (chain.some((fate) => fate.wasted)) add(wasted, sums);
    }
    const reportedWasted = Object.fromEntries(Array.from(all.keys(), (name) => [name, wasted.get(name) ?? 0]));
    return { reported: Object.fromEntries(all), reportedWasted };
  }
}
