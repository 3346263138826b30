// The calls that a pass makes. Each gives its outcome if there is one, and is otherwise wanted and unknown.
import type { Blocked, CallDefinition, ToolShape, Want } from '../../../process/protocol.js';
import type { Printed, PrintedUpdate } from '../../common/messages.js';
import { sourcesIn, unknownIn } from './unknown.js';

/** A pass stops when this many calls have no result, or when their arguments come to this size. */
const MAX_UNANSWERED = 10_000;
const MAX_UNANSWERED_CHARS = 64_000_000;

export interface KnownCall {
  /** Given once the host has been sent the call's definition. */
  number: number;
  chars: number;
  outcomes: (Printed | undefined)[];
}

/** The calls that the shadow and the host have told each other of, since the real state last changed. */
export class CallTable {
  /** The definitions that the host has not been sent. */
  readonly definitions: CallDefinition<unknown[]>[] = [];
  readonly #calls = new Map<string, KnownCall>();
  readonly #numbered: KnownCall[] = [];

  update({ call, from, outcomes }: PrintedUpdate): void {
    const known = typeof call === 'number' ? this.#numbered[call - 1] : this.#find([call.tool, call.args]);
    if (!known) return;
    known.outcomes.length = from;
    for (const outcome of outcomes) known.outcomes.push(outcome);
  }

  whole(tool: string, args: unknown[]): KnownCall {
    return this.#define(this.#find([tool, args]), { tool, args });
  }

  /** A write holds back the reads after it, so the host hears of it even when its arguments are not all known. */
  partial(tool: string, input: unknown): KnownCall {
    const isUnknown = (value: unknown): boolean => [value].flat().some((item) => unknownIn(String(item)));
    const fields = typeof input === 'object' && input !== null ? Object.entries(input) : undefined;
    const unknownFields = fields?.filter(([, value]) => isUnknown(value)).map(([name]) => name) ?? [];
    const known = fields ? Object.fromEntries(fields.filter(([, value]) => !isUnknown(value))) : input;
    const args = known === undefined || isUnknown(known) ? undefined : [known];
    return this.#define(this.#find([tool, args, unknownFields]), { tool, args, unknownFields });
  }

  #find(identity: unknown[]): KnownCall {
    const key = JSON.stringify(identity);
    if (!this.#calls.has(key)) this.#calls.set(key, { number: 0, chars: key.length, outcomes: [] });
    return this.#calls.get(key)!;
  }

  #define(known: KnownCall, definition: Omit<CallDefinition<unknown[]>, 'number'>): KnownCall {
    if (known.number === 0)
      this.definitions.push({ ...definition, number: (known.number = this.#numbered.push(known)) });
    return known;
  }
}

/** What one pass has found. */
export class Findings {
  readonly wants: Want[] = [];
  /** How many times the cells have slept. */
  timers = 0;
  readonly #blocked = new Map<string, Blocked>();
  /** A guess may never be made, so it does not count toward the occurrence of a call that will. */
  readonly #counts = new Map<KnownCall, { sure: number; guessed: number }>();
  readonly #maxAhead: number;
  #launchable = 0;
  #unanswered = 0;
  #chars = 0;

  constructor(maxAhead: number) {
    this.#maxAhead = maxAhead;
  }

  get blocked(): Blocked[] {
    return [...this.#blocked.values()];
  }

  get farEnough(): boolean {
    const tooMany = this.#unanswered > MAX_UNANSWERED + this.#maxAhead || this.#chars > MAX_UNANSWERED_CHARS;
    return this.#launchable > this.#maxAhead || tooMany;
  }

  /** `text` holds the marks that kept a call from being named, or made it a guess. */
  block(cell: number, line: number, tool: string | undefined, text: string): void {
    const key = JSON.stringify([cell, line, tool]);
    const earlier = this.#blocked.get(key)?.sources ?? [];
    const sources = new Map([...earlier, ...sourcesIn(text, cell)].map((source) => [JSON.stringify(source), source]));
    this.#blocked.set(key, { cell, line, ...(tool && { tool }), sources: [...sources.values()] });
  }

  want(
    tool: ToolShape,
    known: KnownCall,
    cell: number,
    line: number,
    guess: boolean,
    open: boolean,
  ): Printed | undefined {
    const isNew = !this.#counts.has(known);
    const count = this.#counts.get(known) ?? { sure: 0, guessed: 0 };
    const occurrence = tool.deterministic ? 0 : count.sure + (guess ? count.guessed : 0);
    this.#counts.set(known, count);
    count[guess ? 'guessed' : 'sure']++;
    this.wants.push([known.number, occurrence, cell, line, guess, this.timers, open]);
    const outcome = known.outcomes[occurrence];
    if (outcome) return outcome;
    this.#unanswered++;
    if (isNew) this.#chars += known.chars;
    if (!guess && (!tool.write || tool.varies) && (isNew || !tool.deterministic)) this.#launchable++;
    return undefined;
  }
}
