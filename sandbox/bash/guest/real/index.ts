// The real isolate's side of a REPL. The process calls these methods, one at a time.
import { FailureError } from '../../../process/failure.js';
import type { Failure, SandboxConfig, ToolShape } from '../../../process/protocol.js';
import type { CopyProgress, SavedState } from '../../../process/state.js';
import { TapedClock, type Taping } from '../../../process/taped-clock.js';
import type { CellEnding, Printed, RealServices, Variable } from '../../common/messages.js';
import { SAMPLE_CELL } from '../../common/sample.js';
import { runCell } from '../shell/cell.js';
import { enterWorld } from '../shell/globals.js';
import { copyState, type FileEntry, type State } from '../shell/just-bash.js';
import { Files, Machine } from '../shell/machine.js';
import { normalize, parseCell } from '../shell/parse.js';
import { copyFiles, restore, Saver } from '../shell/saving.js';
import { Shell } from '../shell/shell.js';
import { RealRun } from './real-run.js';
import { getVariable, setVariable } from './variables.js';

declare const services: RealServices;

class RealGuest {
  readonly #saver = new Saver();
  readonly #clock = new TapedClock({ record: services.recordClock, next: services.nextClock });
  #machine!: Machine;
  #state!: State;
  #run: RealRun | undefined;
  /** How things were before the cell that is running. */
  #before: { state: State; files: Map<string, FileEntry> } | undefined;

  /** Gives the reason if `saved` cannot be restored. */
  start(config: SandboxConfig, saved: SavedState | undefined): Failure | undefined {
    this.#machine = new Machine(config, new Files());
    try {
      this.#state = restore(this.#machine, saved?.segments ?? [], new Map(saved?.texts));
    } catch (error) {
      if (error instanceof FailureError) return error.failure;
      throw error;
    }
  }

  setTools(tools: ToolShape[]): void {
    this.#machine.setTools(tools);
  }

  /** The cell ends with an `ended` event, now or in a later entry. */
  run(source: string, seed: number, taping: Taping): void {
    const machine = this.#machine;
    try {
      const { script, lines } = parseCell(normalize(source), machine.limits);
      this.#before = { state: copyState(this.#state), files: copyFiles(machine, machine.fs.data) };
      this.#clock.start(taping);
      this.#run = new RealRun(machine, lines, seed, this.#clock);
      void runCell(new Shell(this.#run, this.#state), script).then((ending) => this.#end(ending));
    } catch (error) {
      if (!(error instanceof FailureError)) throw error;
      this.#end({ ran: false, status: 2, error: error.failure });
    }
  }

  /** Runs a sample in a new shell, whose output goes nowhere. `goBack` then puts the files back. */
  warmUp(): void {
    const machine = this.#machine;
    const { script, lines } = parseCell(SAMPLE_CELL, { ...machine.limits, nestingDepth: Infinity });
    this.#before = { state: this.#state, files: machine.fs.data };
    this.#clock.start('off');
    const state = restore(machine, [], new Map());
    void runCell(new Shell(new RealRun(machine, lines, 0, this.#clock), state), script);
  }

  settle(call: number, outcome: Printed): void {
    this.#run?.settle(call, outcome);
  }

  fire(timer: number): void {
    this.#run?.fire(timer);
  }

  stop(): void {
    this.#run?.stop();
  }

  flushClock(): void {
    this.#clock.flush();
  }

  /** After a cell has been cut off in the middle of a command. Gives the line that it was on. */
  goBack(): number | undefined {
    const line = this.#run?.line;
    // Whatever is left of the cell stops at its next step.
    if (this.#run) this.#run.failure ??= new Error('cut off');
    if (this.#before) ({ state: this.#state, files: this.#machine.fs.data } = this.#before);
    this.#run = this.#before = undefined;
    enterWorld();
    return line;
  }

  get(name: string): Variable | undefined {
    return getVariable(this.#state, name);
  }

  set(variables: [name: string, value: string | string[]][]): void {
    for (const [name, value] of variables) setVariable(this.#state, name, value);
  }

  /** A tool can be reached without being named only through a function, a script's file or a variable. */
  save(): { copy: CopyProgress; holdsTools: boolean } {
    const { fs, systemFiles, tools } = this.#machine;
    const { functions, env } = this.#state;
    const named = [...env.values()].some((value) => tools.has(value.slice(0, 200).split(' ')[0]!));
    const holdsTools = functions.size > 0 || fs.data.size > systemFiles.size || named;
    return { copy: this.#saver.save(this.#machine, this.#state), holdsTools };
  }

  #end(ending: CellEnding): void {
    this.#clock.flush();
    this.#run = this.#before = undefined;
    enterWorld();
    services.post({ type: 'ended', ending });
  }
}

export const guest = new RealGuest();
export type { RealGuest };
