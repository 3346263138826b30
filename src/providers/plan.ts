// The steps of one message, in the model's order. Launching early is always safe, because the core drops an early read
// that a write overtakes. So order matters only to `run`, where each step waits for the earlier ones that it conflicts
// with. A read is kept from launching only where an earlier write is certain to waste it.
import { languageNamed } from '../languages/index.js';
import type { Repl } from '../types.js';
import { CODE_KEY } from '../streaming/code-argument.js';
import { type BlockSink, FenceReader } from '../streaming/fences.js';
import { conflict } from './footprint.js';
import { codeToolName } from './arguments.js';
import { namesByAlias } from './names.js';
import { CallStep, CellStep, type PlanStep } from './steps.js';
import type { CancelReason, ContentEvent, TurnOptions, TurnResult } from './types.js';

const CANCELLED: Record<CancelReason, string> = {
  'cut-off': 'the input was cut off before its end. Send it again, shorter or in parts.',
  'invalid-json': 'the arguments are not a valid JSON object. Send the call again.',
  dropped: 'the connection dropped.',
  thinking: 'it was part of your thinking. If you meant it, send it again.',
  discarded: 'the provider took it back.',
};

async function mustFollow(step: PlanStep, earlier: PlanStep): Promise<boolean> {
  if (!step.footprint || !earlier.footprint) return false;
  // Cells share their variables.
  return (step instanceof CellStep && earlier instanceof CellStep) || conflict(step.footprint, earlier.footprint);
}

export class Plan {
  #steps: PlanStep[] = [];
  readonly #calls = new Map<string, PlanStep>();
  /** The calls whose input is plain text. */
  readonly #freeform = new Set<string>();
  readonly #fences: FenceReader | undefined;
  readonly #codeTool: string | false;
  readonly #serial: boolean;
  #openBlock: CellStep | undefined;
  #blocks = 0;

  constructor(
    private readonly repl: Repl,
    options: Omit<TurnOptions, 'onEvent'>,
  ) {
    const { fences = false, serial = false } = options;
    this.#codeTool = codeToolName(repl, options);
    this.#serial = serial;
    if (!fences) return;
    const languages =
      fences === true ? languageNamed(repl.language).fenceTags : fences.map((language) => language.toLowerCase());
    this.#fences = new FenceReader((language) => (languages.includes(language) ? this.#block(language) : undefined));
  }

  push(event: ContentEvent): void {
    if ('text' in event) return event.type === 'text' ? this.#fences?.write(event.text) : undefined;
    if (event.type === 'text-cancelled') return this.#dropBlocks();
    if (event.type === 'call-start') return this.#startCall(event.id, event.name, event.freeform);
    const step = this.#calls.get(event.id);
    if (!step) throw new TypeError(`There was a ${event.type} for ${event.id} before its call-start`);
    if (event.type === 'call-cancelled') {
      step.input = undefined;
      step.refuse(CANCELLED[event.reason]);
      if (event.reason === 'discarded') this.#steps = this.#steps.filter((other) => other !== step);
    } else if (event.type === 'call-end') {
      step.end(event.input);
      // A call that cannot be opened now fails in `run`, which tries again.
      if (step instanceof CallStep) this.#launchCall(step).catch(() => {});
    } else if (step instanceof CellStep) {
      if (this.#freeform.has(event.id)) step.feeder.write(event.delta);
      else if (!event.path) step.feeder.writeJson(event.delta);
      else if (event.path.length === 1 && event.path[0] === CODE_KEY) step.feeder.write(event.delta);
    }
  }

  /** Ends the text. A block that is still open is whole only if the model stopped by choice, or at a stop sequence. */
  end(cutOff: boolean): void {
    this.#fences?.endLine();
    if (cutOff) this.#openBlock?.refuse(CANCELLED['cut-off']);
    else this.#openBlock?.end(this.#openBlock.feeder.source);
  }

  run(): Promise<TurnResult[]> {
    const running: Promise<TurnResult>[] = [];
    const runAt = async (step: PlanStep, index: number): Promise<TurnResult> => {
      for (const [before, earlier] of this.#steps.slice(0, index).entries()) {
        if (this.#serial || (await mustFollow(step, earlier))) await running[before];
      }
      return step.run();
    };
    for (const [index, step] of this.#steps.entries()) running.push(runAt(step, index));
    return Promise.all(running);
  }

  abort(): void {
    for (const step of this.#steps) step.refuse('the turn was aborted.');
  }

  /** Whether a result answers a call, and not a fenced block. */
  isCall({ id }: TurnResult): boolean {
    return this.#calls.has(id);
  }

  #mayLaunch(step: PlanStep): boolean {
    return !this.#serial || step === this.#steps[0];
  }

  #add<Added extends PlanStep>(step: Added): Added {
    this.#steps.push(step);
    if (step instanceof CellStep && this.#mayLaunch(step)) step.launch();
    return step;
  }

  #startCall(id: string, name: string, freeform: boolean): void {
    this.#fences?.endLine();
    const step =
      name === this.#codeTool ? new CellStep(this.repl, id, name) : new CallStep(this.repl, id, this.#toolNamed(name));
    this.#calls.set(id, this.#add(step));
    if (freeform) this.#freeform.add(id);
  }

  #toolNamed(name: string): string {
    const { tools } = this.repl;
    return Object.hasOwn(tools, name) ? name : (namesByAlias(Object.keys(tools), this.#codeTool).get(name) ?? name);
  }

  async #launchCall(step: CallStep): Promise<void> {
    if (!this.#mayLaunch(step) || step.footprint?.effect === 'write') return;
    for (const earlier of this.#steps.slice(0, this.#steps.indexOf(step))) {
      const writes = earlier instanceof CallStep && earlier.footprint?.effect === 'write';
      if (writes && (await mustFollow(step, earlier))) return;
    }
    step.launch();
  }

  /** The blocks so far were drafts in the model's thinking, or taken back. They do not run, and the model is not told of them. */
  #dropBlocks(): void {
    const drafts = new Set(this.#steps.filter((step) => this.#calls.get(step.id) !== step));
    for (const draft of drafts) draft.refuse('it was a draft.');
    this.#steps = this.#steps.filter((step) => !drafts.has(step));
    this.#fences?.reset();
    this.#blocks = 0;
    this.#openBlock = undefined;
  }

  #block(language: string): BlockSink {
    const step = (this.#openBlock = this.#add(new CellStep(this.repl, `block-${++this.#blocks}`, language)));
    return {
      write: (code) => step.feeder.write(code),
      end: () => {
        step.end(step.feeder.source);
        this.#openBlock = undefined;
      },
    };
  }
}
