import type { CallDefinition, Outcome, OutcomeUpdate, ToolShape, Want } from '../../../process/protocol.js';
import { toolError } from '../tool-error.js';
import { CallTable, type KnownCall } from './call-table.js';
import type { PassState, Runtime } from './runtime.js';
import { INSPECTED, UNKNOWN, isObject } from './unknown.js';

/** A pass stops when this many calls have no result, or when their arguments come to this size. */
const MAX_UNANSWERED = 10_000;
const MAX_UNANSWERED_BYTES = 64 * 2 ** 20;

type Described = [KnownCall, Omit<CallDefinition<unknown[]>, 'number' | 'tool'>];

/** The tools as the shadow sees them: a call gives its result if there is one, and is otherwise wanted and unknown. */
export class Wants {
  readonly list: Want[] = [];
  /** Definitions that the host has not been sent. */
  readonly definitions: CallDefinition<unknown[]>[] = [];
  /** Calls in this pass that had no result, and how many of them could launch. */
  unanswered = 0;
  open = 0;
  /** A call in this pass had unknown arguments. */
  blocked = false;
  /** The pass was halted because it had run far enough ahead. */
  ahead = false;
  cell = 0;
  /** The rest of the cell will probably not run. */
  unlikely = false;
  readonly #runtime: Runtime;
  readonly #pass: PassState;
  readonly #copy: (args: unknown[]) => unknown[];
  readonly #calls = new CallTable();
  readonly #numbered: KnownCall[] = [];
  /** The calls to deterministic tools that `open` has counted. However often one is made, it launches once. */
  readonly #counted = new Set<KnownCall>();
  #unansweredBytes = 0;
  #maxOpen = Infinity;

  constructor(runtime: Runtime, pass: PassState, copy: (args: unknown[]) => unknown[]) {
    this.#runtime = runtime;
    this.#pass = pass;
    this.#copy = copy;
  }

  /** Starts a pass that keeps the first wants of the last one, and halts after `maxOpen` calls that could launch. */
  reset(kept: number, maxOpen: number): void {
    this.list.length = kept;
    this.open = this.unanswered = this.#unansweredBytes = 0;
    this.blocked = this.ahead = false;
    this.#counted.clear();
    this.#maxOpen = maxOpen;
  }

  /** Returns whether a result that an earlier pass may have used has gone. */
  update({ call, from, outcomes }: OutcomeUpdate<unknown>): boolean {
    const found =
      typeof call === 'number' ? this.#numbered[call - 1] : this.#calls.find(call.tool, call.args as unknown[]);
    if (!found) return false;
    const known = found.outcomes;
    const withdrawn = known.slice(from).some(Boolean);
    known.length = from;
    for (const outcome of outcomes) known.push(outcome);
    return withdrawn;
  }

  call(tool: ToolShape, args: unknown[]): unknown {
    const { tasks, line } = this.#runtime;
    const outcome = this.#outcomeOf(tool, args);
    if (!outcome) this.#pass.note('pending', tool.name, line);
    const value = outcome?.error ? toolError(outcome.error) : outcome ? outcome.value : UNKNOWN;
    if (!tool.blocking) return outcome?.error ? tasks.reject(tasks.future(), value) : tasks.resolved(value);
    if (outcome?.error) throw value;
    return value;
  }

  /** Gives nothing if the arguments hold an unknown, or cannot be copied. */
  #find(name: string, args: unknown[]): KnownCall | undefined {
    try {
      return this.#calls.find(name, args, (value) => {
        if (this.#runtime.anyUnknown(value)) throw INSPECTED;
      });
    } catch {
      this.#runtime.checkHalt();
      return undefined;
    }
  }

  /** A write holds back the reads after it, so the host hears of it even when its arguments are not all known. */
  #partialWrite(tool: ToolShape, [input]: unknown[]): Described {
    const { heap } = this.#runtime;
    const isRecord = isObject(input) && !heap.anyUnknown(input) && !Array.isArray(input);
    const unknownFields = isRecord
      ? Object.keys(input).filter((field) => heap.holdsUnknown((input as Record<string, unknown>)[field]))
      : [];
    const known = isRecord
      ? Object.fromEntries(Object.entries(input).filter(([field]) => !unknownFields.includes(field)))
      : input;
    // The empty name, which no tool has, keeps these apart from whole calls.
    const call = this.#find('', [tool.name, known, unknownFields]);
    return [call ?? this.#calls.find('', [tool.name]), { args: call && [known], unknownFields }];
  }

  #define(tool: ToolShape, [call, definition]: Described): number {
    const args = definition.args && this.#copy(definition.args);
    const number = this.#numbered.push(call);
    this.definitions.push({ ...definition, args, number, tool: tool.name });
    return number;
  }

  #outcomeOf(tool: ToolShape, args: unknown[]): Outcome<unknown> | undefined {
    const runtime = this.#runtime;
    const pass = this.#pass;
    runtime.checkHalt();
    const whole = this.#find(tool.name, args);
    const doubtful = runtime.doubts.depth > 0;
    if (doubtful) pass.note('doubt', tool.name);
    if (!whole) {
      this.blocked = true;
      pass.note('arguments', tool.name);
      if (!tool.write) return undefined;
    }
    const described: Described = whole ? [whole, { args }] : this.#partialWrite(tool, args);
    const [call] = described;
    const number = (call.number ??= this.#define(tool, described));

    // A call under a doubt may never be made, so the count goes back when the doubt closes.
    const occurrence = call.count;
    const restore = (): void => void (call.count = Math.min(call.count, occurrence));
    runtime.log.add({ undo: restore, blur: restore });
    if (!tool.deterministic) call.count++;
    pass.calls++;
    if (occurrence === 0 && this.list.at(-1)?.[0] !== number) pass.newCalls++;

    // A round that repeats the last one's call is probably missing the line that moves a cursor on.
    const repeated = pass.stateful && occurrence > 0;
    if (repeated) pass.note('repeat', tool.name);
    if (this.unlikely) pass.note('unlikely', tool.name);
    const guess = doubtful || this.unlikely || repeated;
    pass.dependsOnResults ||= guess || tool.write;
    this.list.push([number, occurrence, this.cell, runtime.line, guess, runtime.tasks.timersFired, pass.openLoop]);
    const outcome = call.outcomes[occurrence];
    if (!outcome) this.#countUnanswered(tool, call, guess);
    return outcome;
  }

  #countUnanswered(tool: ToolShape, call: KnownCall, guess: boolean): void {
    this.unanswered++;
    if (!this.#counted.has(call)) {
      this.#unansweredBytes += call.bytes;
      if (!guess && (!tool.write || tool.varies)) {
        this.open++;
        if (tool.deterministic) this.#counted.add(call);
      }
    }
    this.ahead =
      this.open > this.#maxOpen ||
      this.unanswered > MAX_UNANSWERED + this.#maxOpen ||
      this.#unansweredBytes > MAX_UNANSWERED_BYTES;
    if (this.ahead) this.#runtime.halt();
  }
}
