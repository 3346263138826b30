import { Countdown } from '../../../sandbox/process/countdown.js';
import { limitFailure, toFailure } from '../../../sandbox/process/failure.js';
import type { Failure } from '../../../sandbox/process/protocol.js';
import type { Account } from '../../calls/account.js';
import { bare } from '../../calls/ending.js';
import type { Fate } from '../../calls/ledger.js';
import { MISSES } from '../../calls/miss.js';
import type { Conclusion } from '../cell.js';
import { cutOffError } from '../write-report.js';
import type { RunContext } from '../run-context.js';
import { encodeSuspension } from './format.js';
import type { Recorder } from './recorder.js';
import type { Origin, RecordedCall, Suspension } from './recording.js';
import { unsavedUses } from './unsaved.js';

/** Suspends one cell, from the first `'suspend'` of its `authorize` to the bytes. */
export class Suspender {
  /** What is left of `wallMs`, for the calls in flight, since the sandbox has stopped counting by then. */
  readonly wall: Countdown;
  /** Set once it is suspended. */
  suspension: Suspension | undefined;
  readonly #context: RunContext;
  readonly #account: Account;
  #cause: Failure | undefined;
  #origin: Origin | undefined;
  #wake: (() => void) | undefined;
  /** A timer may fire a little early, so the clock cannot be asked instead. */
  #expired = false;

  constructor(context: RunContext, account: Account) {
    this.#context = context;
    this.#account = account;
    this.wall = new Countdown(context.host.limits.wallMs, () => {
      this.#expired = true;
      this.wake();
    });
  }

  get begun(): boolean {
    return this.#cause !== undefined;
  }

  /** The program is told nothing more, and no more is launched. It may still claim what has been. */
  begin(cause: Failure): void {
    if (this.begun) return;
    const { real, cache, launcher, history } = this.#context;
    this.#cause = cause;
    this.#origin = history.origin;
    real.send({ type: 'suspend' });
    cache.followed = false;
    launcher.forgetPlan();
    for (const launch of [...cache.unclaimed.keys()]) if (launch.state === 'waiting') launch.drop(MISSES.unclaimed);
  }

  wake(): void {
    this.#wake?.();
  }

  /** Waits until `isQuiet`, which is asked at each `wake`. Gives the failure if the time is up first. */
  async drain(isQuiet: () => boolean): Promise<Failure | undefined> {
    while (!isQuiet()) {
      if (this.#expired) return limitFailure('wallMs', this.#context.host.limits);
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    return undefined;
  }

  /** The cell has been paused, and no call of its is in flight. */
  async finish(recorder: Recorder, pause: number[] | undefined): Promise<Pick<Conclusion, 'error' | 'suspended'>> {
    const { host, real, language } = this.#context;
    const cause = this.#cause!;
    const refuse = (reason: string): Pick<Conclusion, 'error'> => {
      const sentence = `The call to ${cause.toolName} was not made. It needs approval, and the cell cannot be suspended. ${reason}`;
      return { error: { ...cause, ...cutOffError('NotSuspendableError', [sentence], recorder.journal) } };
    };
    const spare = this.#takeSpare();
    const recording = recorder.finish(pause);
    if (!recording) return refuse(`Its calls have passed limits.journalBytes (${host.limits.journalBytes}).`);
    if (!this.#origin) return refuse(real.tooLarge);

    const { state, earlier } = this.#origin;
    const sources = [...earlier, recording].map(({ source }) => source);
    try {
      const unsaved = await unsavedUses(real, state, sources);
      if (unsaved.length > 0) return refuse(`It uses what a snapshot cannot hold: ${unsaved.join(', ')}.`);
      await real.tryOpening(state);
      const suspension = { state, earlier, recording, spare: [...spare.values()] };
      const suspended = await encodeSuspension(suspension, language);
      this.suspension = suspension;
      for (const fate of spare.keys()) fate.wasted = false;
      return { error: cause, suspended };
    } catch (error) {
      return refuse(toFailure(error).message);
    }
  }

  /** Ends every launch. A pure result stays good however long the cell waits, unless a child REPL had a part in it. */
  #takeSpare(): Map<Fate, RecordedCall> {
    const spare = new Map<Fate, RecordedCall>();
    for (const [launch, { tool, args }] of [...this.#context.cache.unclaimed]) {
      const { effect, family, account, fate } = launch.execution;
      if (launch.ending && effect === 'pure' && !family.adopted && account === this.#account)
        spare.set(fate, { tool, args, outcome: bare(launch.ending) });
      launch.drop(MISSES.unclaimed);
    }
    return spare;
  }
}
