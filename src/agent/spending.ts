// Whether a call was wasted is known only after it has spent its tokens, and it may be a child agent with calls of its
// own, some of them wasted already. So each call has an account under that of the agent which made it.

export interface Cost {
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

const FIELDS = ['calls', 'inputTokens', 'outputTokens'] as const;
const nothing = (): Cost => ({ calls: 0, inputTokens: 0, outputTokens: 0 });

function add(total: Cost, cost: Partial<Cost>): void {
  for (const field of FIELDS) total[field] += cost[field] ?? 0;
}

/** What one call has cost, with everything below it. */
export class Spending {
  readonly spent = nothing();
  /** The part of `spent` that belongs to wasted calls below this one. */
  readonly wasted = nothing();
  readonly #parent: Spending | undefined;
  #writtenOff = false;

  constructor(parent?: Spending) {
    this.#parent = parent;
  }

  charge(cost: Partial<Cost>): void {
    add(this.spent, cost);
    if (this.#writtenOff) this.#waste(cost);
    this.#parent?.charge(cost);
  }

  /** The call was wasted: so is all that it has spent, and all that it still spends. */
  writeOff(): void {
    this.#waste(Object.fromEntries(FIELDS.map((field) => [field, this.spent[field] - this.wasted[field]])));
    this.#writtenOff = true;
  }

  #waste(cost: Partial<Cost>): void {
    const parent = this.#parent;
    // An account that is written off counts for all below it.
    if (!parent || parent.#writtenOff) return;
    add(parent.wasted, cost);
    parent.#waste(cost);
  }
}
