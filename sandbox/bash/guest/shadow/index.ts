// The shadow isolate's side of a REPL. Each pass runs the cells so far from the start, on a copy of the real state.
import type { PassReport, SandboxConfig, Stop } from '../../../process/protocol.js';
import type { Segment } from '../../../process/state.js';
import type { GuestPass, ShadowServices } from '../../common/messages.js';
import { SAMPLE_CELL } from '../../common/sample.js';
import { runCell } from '../shell/cell.js';
import { enterWorld, realNow } from '../shell/globals.js';
import { copyState, printed, type FileEntry, type State } from '../shell/just-bash.js';
import { Machine } from '../shell/machine.js';
import { copyFiles, restore } from '../shell/saving.js';
import { Draft } from './drafts.js';
import { ShadowFiles } from './files.js';
import { frames } from './frames.js';
import { within } from './rejoining.js';
import { ShadowRun, type PassContext } from './shadow-run.js';
import { ShadowShell } from './shadow-shell.js';
import { forgetSources } from './unknown.js';
import { CallTable, Findings } from './wants.js';
import { watchVariables } from './watch.js';

declare const services: ShadowServices;

/** A pass that takes longer reports what it has found so far, and again after each doubling of its time. */
const EARLY_REPORT_MS = 15;

type Report = PassReport<unknown[]>;

class ShadowGuest {
  #machine!: Machine<ShadowFiles>;
  #table = new CallTable();
  #drafts = new Map<number, Draft>();
  readonly #texts = new Map<number, string>();
  /** The real state's segments, by name. A pass needs them all, since any command could read any of them. */
  #segments = new Map<string, Segment | undefined>();
  #base: { state: State; files: Map<string, FileEntry> } | undefined;
  /** The last pass ran to its end, and nothing that it used has changed since. */
  #isCurrent = false;

  start(config: SandboxConfig): void {
    this.#machine = new Machine(config, new ShadowFiles());
    watchVariables();
  }

  warmUp(): void {
    const cell = { id: -1, from: 0, text: SAMPLE_CELL, ended: false, seed: 0, readings: [], reachesTools: true };
    const request = { type: 'pass', variables: [], segments: [], texts: [], outcomes: [], maxAhead: 1, maxGuesses: 1 };
    const sample = { ...request, cells: [{ ...cell, level: 'balanced' }] } as GuestPass;
    this.#take(sample);
    void this.#run(sample);
  }

  /** It ends with a final report, within this entry, since nothing in it waits for the process. */
  pass(request: GuestPass): void {
    this.#take(request);
    const needs = [...this.#segments].filter(([, segment]) => !segment).map(([name]) => name);
    if (needs.length > 0 || this.#isCurrent) return this.#report({ needs });
    void this.#run(request).then(
      (report) => this.#report(report),
      () => this.#report({}),
    );
  }

  #take({ variables, segments, texts, outcomes, cells }: GuestPass): void {
    if (variables) {
      this.#segments = new Map(variables.map(([name]) => [name, undefined]));
      this.#table = new CallTable();
      this.#base = undefined;
    }
    for (const segment of segments) this.#segments.set(segment.name, segment);
    for (const [id, text] of texts) void (text === undefined ? this.#texts.delete(id) : this.#texts.set(id, text));
    for (const update of outcomes) this.#table.update(update);
    const before = [...this.#drafts.keys()].join();
    this.#drafts = new Map(cells.map(({ id }) => [id, this.#drafts.get(id) ?? new Draft()]));
    const changed = cells.filter((cell) => this.#drafts.get(cell.id)!.update(cell, this.#machine.limits));
    if (variables || outcomes.length + changed.length > 0 || before !== [...this.#drafts.keys()].join())
      this.#isCurrent = false;
  }

  /** Gives a copy of the real state, and puts a copy of its files in place. */
  #startOver(): State {
    const machine = this.#machine;
    frames.current = undefined;
    forgetSources();
    this.#base ??= {
      state: restore(machine, [...this.#segments.values()] as Segment[], this.#texts),
      files: machine.fs.data,
    };
    machine.fs.swap({ data: copyFiles(machine, this.#base.files), doubtful: new Map(), allDoubtful: undefined });
    return copyState(this.#base.state);
  }

  async #run({ maxAhead, maxGuesses }: GuestPass): Promise<Partial<Report>> {
    const state = this.#startOver();
    const findings = new Findings(maxAhead);
    const pass = {
      machine: this.#machine,
      table: this.#table,
      findings,
      maxGuesses,
      pulse: this.#earlyReports(findings),
    };
    const drafts = [...this.#drafts.values()];
    let stopped: ShadowRun | undefined;
    for (const draft of drafts.slice(0, drafts.findLastIndex(({ cell }) => cell.reachesTools) + 1))
      stopped ??= await this.#runDraft(pass, draft, state);
    enterWorld();
    const { wants, blocked } = findings;
    const why = stopped?.why;
    const stops: Stop[] = why ? [{ cell: stopped!.cell, why, line: stopped!.line }] : [];
    this.#isCurrent = !stopped;
    // A child shell that was skipped leaves every file in doubt, and may have had calls too.
    const complete = !stopped && blocked.length === 0 && !this.#machine.fs.allDoubtful;
    return { wants, blocked, stops, conclusive: !stopped, complete, exhausted: why === 'time' };
  }

  /** Gives the run if it did not get to its end. */
  async #runDraft(pass: PassContext, { cell, parsed }: Draft, state: State): Promise<ShadowRun | undefined> {
    if (!parsed) return undefined;
    const run = new ShadowRun(pass, cell, parsed.lines);
    const shell = new ShadowShell(run, state);
    await within(shell, {}, async () => {
      const { error } = await runCell(shell, parsed.script);
      if (error?.name === 'LimitError') run.why ??= 'error';
      return printed();
    }).catch((error: Error) => run.stop(error));
    return run.failure && run;
  }

  #earlyReports({ wants }: Findings): () => void {
    const start = realNow();
    let [dueMs, reported] = [EARLY_REPORT_MS, 0];
    return () => {
      if (realNow() - start < dueMs || wants.length === reported) return;
      [dueMs, reported] = [2 * (realNow() - start), wants.length];
      this.#report({ wants, final: false });
    };
  }

  #report(report: Partial<Report>): void {
    const definitions = this.#table.definitions.splice(0);
    services.report({
      type: 'report',
      definitions,
      final: true,
      conclusive: false,
      exhausted: false,
      needs: [],
      ...report,
    });
  }
}

export const guest = new ShadowGuest();
export type { ShadowGuest };
