// How the tools and `authorize` behave in one case: its world, latencies, failures and refusals.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Call, CellResult, Verdict } from '../../src/index.js';
import { Audit } from './audit.js';
import type { Case } from './cases.js';
import { createWorld, type Behaviour } from './world.js';

/** Well past the 150 ms after which an approval drops the early reads that have no stamp. */
const SLOW_APPROVAL_MS = 170;

/** Each costs a new isolate. */
const MAX_SUSPENSIONS = 3;

export const pause = (ms: number, signal?: AbortSignal) => (ms ? sleep(ms, undefined, { signal }) : nextTurn());

function everyNth(n: number | undefined) {
  let count = 0;
  return () => n !== undefined && ++count % n === 0;
}

/** Runs a cell for a call in another REPL. */
type RunFor = (call: Call, where: NonNullable<Behaviour['runs']>['in'], source: string) => Promise<CellResult>;

export class Scene {
  readonly audit = new Audit();
  /** What really happened in the case, for the run's summary. */
  readonly seen = new Set<string>();
  readonly world: ReturnType<typeof createWorld>;
  /** The writes of the cell that is running. At the one that `stopAt` counts to, `stop` is called in its place. */
  running: { writes: unknown[]; stopAt?: number; stop?(): void } | undefined;
  /** Takes over the next write's latency. It gets the function that lets the write land. */
  hold: ((land: () => void) => void) | undefined;
  readonly #given: Case;
  readonly #runFor: RunFor;
  readonly #failsEarly: Record<'top' | 'child', () => boolean>;
  readonly #postpones: Record<'top' | 'child', () => boolean>;
  /** The ids of the calls that have been suspended. */
  readonly #suspended = new Set<string>();
  #waits = 0;

  constructor(given: Case, runFor: RunFor) {
    this.#given = given;
    this.#runFor = runFor;
    this.world = createWorld(given.failing);
    this.#failsEarly = { top: everyNth(given.earlyFailures), child: everyNth(given.childFailures) };
    this.#postpones = { top: everyNth(given.postponements), child: everyNth(given.childRefusals) };
  }

  authorize(call: Call): Verdict | Promise<boolean> {
    if (call.speculative) return !this.#strikes(this.#postpones, call, 'an early-only refusal');
    if (this.#suspends(call)) return 'suspend';
    const { approval } = this.world.tools[call.tool];
    if (!approval && !this.#given.kinds.includes('approvals')) return true;
    this.seen.add(approval?.slow ? 'a slow approval' : 'a short approval');
    return pause(approval?.slow ? SLOW_APPROVAL_MS : this.#nextLatency()).then(() => {
      approval?.meanwhile(call.input);
      return true;
    });
  }

  /** A read looks as it starts and a write lands as it ends, so a read that overlaps a write comes back stale. */
  async execute(call: Call): Promise<unknown> {
    const { tool, args, signal, speculative } = call;
    const latency = () => pause(this.#nextLatency(), signal);
    if (this.world.tools[tool].effect) {
      const outcome = async () => {
        const fails = speculative && this.#strikes(this.#failsEarly, call, 'an early-only failure');
        if (fails) throw new Error('only an early call fails so');
        return this.#act(call);
      };
      return outcome().finally(latency);
    }
    if (this.hold && !speculative) return new Promise<void>(this.hold).then(() => this.#act(call));
    if (!this.running || speculative) return void this.audit.faults.push(`${tool} wrote early, or outside a cell`);
    if (call.caller === 'child') this.seen.add("a child's write");
    const { writes, stopAt, stop } = this.running;
    if (writes.push([tool, args]) === stopAt) return stop!();
    return latency().then(() => this.#act(call));
  }

  #act(call: Call): unknown {
    const { runs, act } = this.world.tools[call.tool];
    if (!runs) return act(...call.args);
    this.seen.add(`a ${runs.in} that served ${call.speculative ? 'an early' : 'a real'} call`);
    return this.#runFor(call, runs.in, runs.cell(call.input)).then((result) => act(call.input, result));
  }

  /** The latencies double as the choice of which calls are put off. Each is put off once. */
  #suspends({ id }: Call): boolean {
    const { size } = this.#suspended;
    if (!this.#given.kinds.includes('suspensions') || size === MAX_SUSPENSIONS || this.#suspended.has(id)) return false;
    if ((this.#nextLatency() + this.#waits) % 2 === 1) return false;
    this.#suspended.add(id);
    this.seen.add(size === 0 ? 'a suspended call' : 'several suspended calls');
    return true;
  }

  #strikes(troubles: Record<'top' | 'child', () => boolean>, { caller }: Call, what: string): boolean {
    const strikes = troubles[caller === 'child' ? 'child' : 'top']();
    if (strikes) this.seen.add(caller === 'child' ? `${what} in a child` : what);
    return strikes;
  }

  #nextLatency(): number {
    const { latencies } = this.#given;
    return latencies[this.#waits++ % latencies.length];
  }
}
