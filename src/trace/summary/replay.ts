// Plays scripts again on paper, to see when they would have ended under other conditions. Every call takes as long as it
// did, and the program takes as long as it did between an answer and its next call. Only the starts of the calls move.
import { CHANGES } from '../causes.js';
import { Limits } from './limits.js';
import type { Script, Step } from './script.js';

/** The pace at which a cell that came whole is supposed to stream: 100 tokens a second. */
const MS_PER_CHAR = 2.5;
/** A change that removes one of these reasons frees a call from the writes and sleeps before it. */
const BEHIND_A_CHANGE: readonly unknown[] = ['write', 'after-write', 'stale'];

export interface Scenario {
  /**
   * At `off` nothing starts early. At `on` calls start as they did, or at `balanced` where the level was `off`. At `best`
   * there are no budgets, every guess is right, and a call starts as soon as its line and its arguments are there.
   */
  level: 'off' | 'on' | 'best';
  /** A change that has been made, in the words of `explain`. */
  change?: string;
}

/** How much sooner the last of these scripts would have ended. It is negative if that would have been later. */
export function gainOf(scripts: readonly Script[], scenario: Scenario): number {
  const latest = new Map<number, { to: number; shift: number; gain: number }>();
  let [end, newEnd, common] = [0, 0, 0];
  for (const script of scripts) {
    // Work that overlaps gains side by side. What begins after all of it has ended inherits the gain of the whole.
    if (script.from >= end) common = end - newEnd;
    const before = latest.get(script.repl);
    const queued = before !== undefined && script.from < before.to;
    const shift = before ? before.shift + (queued ? 0 : before.gain) : common;
    const gain = new Replay(script, scenario).gain(queued ? before : undefined);
    latest.set(script.repl, { to: script.to, shift, gain });
    end = Math.max(end, script.to);
    newEnd = Math.max(newEnd, script.to - shift - gain);
  }
  return end - newEnd;
}

type Moments = Pick<Step, 'asked' | 'ready' | 'answered'>;

class Replay {
  readonly #script: Script;
  readonly #scenario: Scenario;
  readonly #moments = new Map<Step, Moments>();
  readonly #limits: Limits;

  constructor(script: Script, scenario: Scenario) {
    this.#script = script;
    this.#scenario = scenario;
    this.#limits = new Limits(script.cell, scenario);
  }

  /** `behind` is the cell that this one was opened behind, with what that one gains. */
  gain(behind: { to: number; gain: number } | undefined): number {
    const { cell, steps, headStartMs } = this.#script;
    const { started, ended = started } = cell?.times ?? {};
    if (started === undefined) return this.#scenario.level === 'off' ? -headStartMs : 0;
    const start = behind && started >= behind.to ? this.#startBehind(behind, started, ended!) : started;

    // A result that led to no call was waited for together with the next one that did, as in `Promise.all`.
    const joined = steps.filter(({ leadsOn }) => !leadsOn).sort((a, b) => b.answered - a.answered);
    let [joinedAt, last, newLast] = [start, started, start];
    for (const step of steps) {
      const { after } = step;
      while (after && joined.length > 0 && joined.at(-1)!.answered <= after.answered)
        joinedAt = Math.max(joinedAt, this.#moments.get(joined.pop()!)?.answered ?? start);
      const woken = after ? Math.max(joinedAt, this.#moments.get(after)!.answered) : start;
      const moments = this.#play(step, woken + step.asked - (after?.answered ?? started));
      this.#moments.set(step, moments);
      last = Math.max(last, step.answered);
      newLast = Math.max(newLast, moments.answered);
    }
    return last - newLast;
  }

  /** A cell starts once its code is complete and the cell before it has ended. */
  #startBehind({ to, gain }: { to: number; gain: number }, started: number, ended: number): number {
    return started - Math.max(ended, to) + Math.max(ended, to - gain);
  }

  #play(step: Step, asked: number): Moments {
    const { call, obstacle } = step;
    const { level } = this.#scenario;
    const innerGain = gainOf(step.inner, this.#scenario);
    const workMs = Math.max(0, step.workMs - innerGain);
    const claimed = call.outcome === 'claimed';
    const freed = this.#lifts(step) || (level === 'best' && obstacle?.of === 'speculation');
    // The wait for a launch that then came to nothing is speculation's own.
    if (call.outcome === 'wasted' && level !== 'on') return { asked, ready: asked, answered: asked };
    if (!claimed && (level === 'off' || (obstacle && !freed))) {
      const answered = asked + step.answered - step.asked - innerGain;
      return { asked, ready: answered, answered };
    }

    const asRecorded = claimed && level !== 'off' && !freed;
    const start = asRecorded
      ? Math.min(asked, this.#relaunch(step))
      : this.#limits.nextFree(call, level === 'off' ? asked : this.#earliest(step, asked), asked);
    const ready = start + workMs;
    this.#limits.book(call, start, ready, start < asked);
    return { asked, ready, answered: Math.max(asked, ready) + checksMs(step) };
  }

  #lifts({ obstacle }: Step): boolean {
    return obstacle?.change !== undefined && obstacle.change === this.#scenario.change;
  }

  /** A launch moves with whatever it seems to have waited for. */
  #relaunch(step: Step): number {
    const { call, line, needs, trigger } = step;
    const waits = trigger ? [...needs, trigger] : needs;
    const lagMs = (call.times.launched ?? step.asked) - Math.max(line.begunAt, ...waits.map(({ ready }) => ready));
    const from = Math.max(this.#streams ? this.#knownAt(step) : line.begunAt, ...waits.map(this.#readyAt));
    return from + (this.#scenario.level === 'best' ? Math.min(0, lagMs) : lagMs);
  }

  #earliest(step: Step, asked: number): number {
    const { call, needs, branch, write, sleep } = step;
    const { level, change } = this.#scenario;
    const waits = [this.#knownAt(step), ...needs.map(this.#readyAt)];
    if (branch && level !== 'best' && change !== CHANGES.guess) waits.push(this.#readyAt(branch));
    if (!(this.#lifts(step) && BEHIND_A_CHANGE.includes(call.reason))) {
      if (write && !this.#lifts(write)) waits.push(this.#readyAt(write));
      if (sleep && level !== 'best') waits.push(this.#moments.get(sleep)?.asked ?? asked);
    }
    return Math.min(Math.max(...waits), call.times.launched ?? Infinity);
  }

  readonly #readyAt = (step: Step): number => this.#moments.get(step)!.ready;

  get #streams(): boolean {
    return this.#scenario.change === CHANGES.stream && this.#script.cell?.stats?.burst === true;
  }

  #knownAt({ line }: Step): number {
    if (this.#streams) return line.knownAt - line.charsLeft * MS_PER_CHAR;
    return this.#scenario.level === 'best' ? line.begunAt : line.knownAt;
  }
}

/** What a call spent on its schema, `authorize` and its stamp, which no head start saves. */
function checksMs({ call: { outcome, times, declared }, asked, ready, answered, workMs }: Step): number {
  if (outcome === 'claimed') return answered - Math.max(asked, ready);
  // The trace does not tell a wait for a slot from one for `authorize`, and slots are booked anew.
  return times.started === undefined || declared?.concurrency || declared?.rateLimit ? 0 : answered - asked - workMs;
}
