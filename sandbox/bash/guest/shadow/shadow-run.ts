// One cell's run in a pass. It prints nothing, never waits, and cannot read the clock.
import type { CellUpdate, Source, Stop, ToolShape } from '../../../process/protocol.js';
import { PASS_MS } from '../../../process/shadow-end.js';
import { CellRun, Halt, resultOfCall } from '../shell/cell-run.js';
import { realNow } from '../shell/globals.js';
import { printed, type ExecResult } from '../shell/just-bash.js';
import type { Machine } from '../shell/machine.js';
import type { ShadowFiles } from './files.js';
import { currentDoubt, enclosing, frames, spoil } from './frames.js';
import { inOpenLoop } from './open-loops.js';
import { unknownFrom, type Unknown } from './unknown.js';
import type { CallTable, Findings, KnownCall } from './wants.js';

export interface PassContext {
  machine: Machine<ShadowFiles>;
  table: CallTable;
  findings: Findings;
  maxGuesses: number;
  /** Called every few milliseconds. */
  pulse(): void;
}

export class ShadowRun extends CellRun<Machine<ShadowFiles>> {
  readonly pass: PassContext;
  readonly cell: number;
  readonly level: CellUpdate['level'];
  /** Why the pass did not get to the end of the cell, unless it was cancelled or had to give up. */
  why: Stop['why'] | undefined;
  readonly #deadline = realNow() + PASS_MS;
  /** Why it is not known how many random numbers the real run will have drawn. */
  #doubtfulDraws: Unknown | undefined;
  #mayHaveTrap = false;

  constructor(pass: PassContext, { id, seed, level }: CellUpdate, lines: ReadonlyMap<object, number>) {
    super(pass.machine, lines, seed);
    this.pass = pass;
    this.cell = id;
    this.level = level;
  }

  unknown(source: Source): Unknown {
    return unknownFrom({ line: this.line, ...source }, this.cell);
  }

  /** Ends the pass at a place after which nothing could be known, such as `eval` of an unknown. */
  giveUp(unknown: Unknown): never {
    this.pass.findings.block(this.cell, this.line, undefined, unknown);
    this.stop();
    throw new Halt('given up');
  }

  doubtDraws(unknown: Unknown): void {
    this.#doubtfulDraws ??= unknown;
  }

  /** A script or a `mktemp` that was skipped leaves every file in doubt, and may have drawn too. */
  override draw(): number {
    spoil(this.#doubtfulDraws ?? this.machine.fs.allDoubtful);
    return super.draw();
  }

  override setExitTrap(action: string): void {
    this.#mayHaveTrap ||= action !== '';
  }

  /** The trap sees the shell as the cell leaves it, and a pass does not keep the paths on which the cell fails. */
  override exitTrap(): string {
    return this.#mayHaveTrap ? this.giveUp(this.unknown({ kind: 'value', name: 'the EXIT trap' })) : '';
  }

  print(): void {}

  async call(tool: ToolShape, args: unknown[], line: number): Promise<ExecResult> {
    return this.#want(tool, this.pass.table.whole(tool.name, args), line);
  }

  /** A call whose arguments hold the marks in `text`. For a write, `input` is what is known of them. */
  callUnknown(tool: ToolShape, input: unknown, text: string, line: number): ExecResult {
    this.pass.findings.block(this.cell, line, tool.name, text);
    return tool.write ? this.#want(tool, this.pass.table.partial(tool.name, input), line) : this.#pending(tool, line);
  }

  now(observed: boolean): number {
    // `find` reads the clock only to time itself.
    if (observed && frames.current?.invoked !== 'find') spoil(this.unknown({ kind: 'value', name: 'the clock' }));
    return realNow();
  }

  /** `sleep` is over at once, and `timeout` never is. */
  setTimer(callback: () => void): number {
    if (frames.current?.invoked === 'sleep') {
      this.pass.findings.timers++;
      void Promise.resolve().then(callback);
    }
    return 0;
  }

  clearTimer(): void {}

  protected override pulse(): void {
    super.pulse();
    this.pass.pulse();
    if (realNow() > this.#deadline) this.#halt('time');
  }

  #halt(why: Stop['why']): void {
    this.why ??= why;
    this.stop();
  }

  #want(tool: ToolShape, known: KnownCall, line: number): ExecResult {
    const { findings } = this.pass;
    const doubt = currentDoubt();
    if (doubt) findings.block(this.cell, line, tool.name, doubt);
    if ([...enclosing()].some(({ repeats }) => repeats)) return this.#pending(tool, line);
    const outcome = findings.want(tool, known, this.cell, line, Boolean(doubt), inOpenLoop());
    if (findings.farEnough) this.#halt('ahead');
    return outcome ? resultOfCall(tool.name, outcome) : this.#pending(tool, line);
  }

  #pending({ name }: ToolShape, line: number): ExecResult {
    const unknown = this.unknown({ kind: 'call', tool: name, line });
    return printed(`${unknown}\n`, unknown);
  }
}
