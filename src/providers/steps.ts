// A step is one thing that a message asks for: a cell, or an ordinary call. It is fed while the message streams, may
// launch what is safe, and does nothing real before `run`.
import { effectFor } from '../calls/effect.js';
import { formatResult } from '../repl/format-result.js';
import type { DirectCall, Repl } from '../types.js';
import { CODE_KEY } from '../streaming/code-argument.js';
import { Feeder } from '../streaming/feeder.js';
import { formatValue } from './call-value.js';
import { callFootprint, cellFootprint, type Footprint } from './footprint.js';
import { inputOf } from './parameters.js';
import type { TurnResult } from './types.js';

type Outcome = Pick<TurnResult, 'ok' | 'text' | 'value' | 'attachments' | 'cell'>;

export abstract class PlanStep {
  /** Set when the input is complete, and unset if the step is refused. */
  footprint: Footprint | undefined;
  input: unknown;
  /** Why the step will not run, in words for the model. */
  #refusal: string | undefined;

  constructor(
    protected readonly repl: Repl,
    readonly id: string,
    readonly name: string,
  ) {}

  /** Takes the whole input. */
  abstract end(input: unknown): void;
  /** Lets the step launch calls before it runs. */
  abstract launch(): void;
  protected abstract execute(): Promise<Outcome>;
  protected abstract abort(): void;

  /** Stops whatever the step has started. If it has not run yet, it never will. */
  refuse(reason: string): void {
    this.#refusal ??= reason;
    this.footprint = undefined;
    this.abort();
  }

  async run(): Promise<TurnResult> {
    const outcome = this.#refusal ? { ok: false, text: `Not run: ${this.#refusal}` } : await this.execute();
    return { id: this.id, name: this.name, input: this.input, ...outcome };
  }
}

export class CellStep extends PlanStep {
  readonly feeder = new Feeder(this.repl);

  launch(): void {
    this.feeder.open();
  }

  end(input: unknown): void {
    this.input = input;
    const source = typeof input === 'string' ? input : (input as Record<string, unknown>)[CODE_KEY];
    if (typeof source !== 'string') return this.refuse(`the code must be a string in the "${CODE_KEY}" argument.`);
    this.feeder.end(source);
    this.footprint = cellFootprint(this.repl);
  }

  protected async execute(): Promise<Outcome> {
    const cell = await this.feeder.run();
    const { error, attachments } = cell;
    return { ok: !error, text: formatResult(cell), ...(attachments && { attachments }), cell };
  }

  protected abort(): void {
    this.feeder.abort();
  }
}

export class CallStep extends PlanStep {
  #call: DirectCall | undefined;
  #toolInput: unknown;
  readonly #controller = new AbortController();

  end(input: unknown): void {
    const { repl, id, name } = this;
    this.input = input;
    if (!Object.hasOwn(repl.tools, name)) return this.refuse(`there is no tool named ${JSON.stringify(name)}.`);
    const tool = repl.tools[name]!;
    this.#toolInput = inputOf(tool, input);
    const call = { id, tool: name, input: this.#toolInput, args: [this.#toolInput] };
    const { signal } = this.#controller;
    const circumstances = {
      signal,
      speculative: true,
      claiming: false,
      caller: repl.caller,
      report() {},
      progress() {},
    };
    this.footprint = callFootprint(tool, { ...call, ...circumstances, effect: effectFor(tool, call.input) });
  }

  launch(): void {
    if (this.footprint) this.#call ??= this.repl.call(this.name, this.#toolInput, { signal: this.#controller.signal });
  }

  protected async execute(): Promise<Outcome> {
    try {
      this.launch();
      const value = await this.#call!.run();
      return { ok: true, ...formatValue(value), value };
    } catch (error) {
      return { ok: false, text: error instanceof Error ? String(error) : `Error: ${formatValue(error).text}` };
    }
  }

  protected abort(): void {
    this.#controller.abort();
  }
}
