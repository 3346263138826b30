import { callKey } from '../../common/key.js';
import type { CallDefinition, Outcome, OutcomeUpdate, ToolShape, Want } from '../../../process/protocol.js';
import { toolError } from '../tool-error.js';
import type { PassState, Runtime } from './runtime.js';
import { INSPECTED, UNKNOWN, isObject } from './unknown.js';

const MAX_UNANSWERED = 10_000;

interface Key {
  /** Given once the host has been sent the call's definition. */
  number?: number;
  outcomes: (Outcome<unknown> | undefined)[];
  /** How often the pass has made this call. */
  count: number;
}

/** The tools as the shadow sees them: a call gives its result if there is one, and is otherwise wanted and unknown. */
export class Wants {
  readonly list: Want[] = [];
  /** Definitions that the host has not been sent. */
  readonly definitions: CallDefinition<unknown[]>[] = [];
  /** Calls in this pass that had no result, and how many of them could launch. Past `maxOpen` of those, it halts. */
  unanswered = 0;
  open = 0;
  /** A call in this pass had unknown arguments. */
  blocked = false;
  cell = 0;
  /** The rest of the cell will probably not run. */
  unlikely = false;
  maxOpen = Infinity;
  readonly #runtime: Runtime;
  readonly #pass: PassState;
  readonly #copy: (args: unknown[]) => unknown[];
  readonly #keys = new Map<string, Key>();
  readonly #numbered: Key[] = [];

  constructor(runtime: Runtime, pass: PassState, copy: (args: unknown[]) => unknown[]) {
    this.#runtime = runtime;
    this.#pass = pass;
    this.#copy = copy;
  }

  /** Returns whether a result that an earlier pass may have used has gone. */
  update({ call, from, outcomes }: OutcomeUpdate<unknown>): boolean {
    const key =
      typeof call === 'number' ? this.#numbered[call - 1] : this.#keyOf(callKey(call.tool, call.args as unknown[]));
    if (!key) return false;
    const known = key.outcomes;
    const withdrawn = known.slice(from).some(Boolean);
    known.length = from;
    for (const outcome of outcomes) known.push(outcome);
    return withdrawn;
  }

  call(tool: ToolShape, args: unknown[]): unknown {
    const { tasks } = this.#runtime;
    const outcome = this.#outcomeOf(tool, args);
    const value = outcome?.error ? toolError(outcome.error) : outcome ? outcome.value : UNKNOWN;
    if (!tool.blocking) return outcome?.error ? tasks.reject(tasks.future(), value) : tasks.resolved(value);
    if (outcome?.error) throw value;
    return value;
  }

  #keyOf(text: string): Key {
    let key = this.#keys.get(text);
    if (!key) this.#keys.set(text, (key = { outcomes: [], count: 0 }));
    return key;
  }

  #spell(tool: ToolShape, args: unknown[]): string | undefined {
    try {
      return callKey(tool.name, args, (value) => {
        if (this.#runtime.odd(value)) throw INSPECTED;
      });
    } catch {
      this.#runtime.checkHalt();
      return undefined;
    }
  }

  /** A write holds back the reads after it, so the host hears of it even when its arguments are not all known. */
  #partialWrite(
    tool: ToolShape,
    [input]: unknown[],
  ): [text: string, Omit<CallDefinition<unknown[]>, 'number' | 'tool'>] {
    const { heap } = this.#runtime;
    const isRecord = isObject(input) && !heap.odd(input) && !Array.isArray(input);
    const unknownFields = isRecord
      ? Object.keys(input).filter((field) => heap.holdsUnknown((input as Record<string, unknown>)[field]))
      : [];
    const known = isRecord
      ? Object.fromEntries(Object.entries(input).filter(([field]) => !unknownFields.includes(field)))
      : input;
    const text = this.#spell(tool, [known, unknownFields]);
    return [`?${text ?? tool.name}`, { args: text === undefined ? undefined : [known], unknownFields }];
  }

  #outcomeOf(tool: ToolShape, args: unknown[]): Outcome<unknown> | undefined {
    const runtime = this.#runtime;
    runtime.checkHalt();
    const whole = this.#spell(tool, args);
    this.blocked ||= whole === undefined;
    if (whole === undefined && !tool.write) return undefined;
    const [text, definition] = whole === undefined ? this.#partialWrite(tool, args) : [whole, { args }];
    const key = this.#keyOf(text);
    if (key.number === undefined) {
      key.number = this.#numbered.push(key);
      this.definitions.push({
        ...definition,
        args: definition.args && this.#copy(definition.args),
        number: key.number,
        tool: tool.name,
      });
    }

    // A call under a doubt takes no occurrence from the calls that come after the doubt.
    const occurrence = key.count;
    const restore = (): void => void (key.count = Math.min(key.count, occurrence));
    runtime.log.add({ undo: restore, blur: restore });
    if (!tool.deterministic) key.count++;
    this.#pass.calls++;
    if (occurrence === 0 && this.list.at(-1)?.[0] !== key.number) this.#pass.novelCalls++;

    // A round that repeats the last one's call is probably missing the line that moves a cursor on.
    const repeated = this.#pass.stateful && occurrence > 0;
    const guess = runtime.doubts.depth > 0 || this.unlikely || repeated;
    this.#pass.hinged ||= guess || tool.write;
    this.list.push([
      key.number,
      occurrence,
      this.cell,
      runtime.line,
      guess,
      runtime.tasks.timersFired,
      this.#pass.openLoop,
    ]);
    const outcome = key.outcomes[occurrence];
    if (!outcome) this.unanswered++;
    if (!outcome && !guess && !tool.write && ++this.open > this.maxOpen) runtime.halt();
    if (this.unanswered > MAX_UNANSWERED + this.maxOpen) runtime.halt();
    return outcome;
  }
}
