// What each of a cell's calls had to wait for. The trace states some of it, and the rest is inferred from its text.
import type { CellSpan, Trace } from '../timeline.js';
import { Flow, mentions } from './flow.js';
import type { Step } from './script.js';
import { countUpTo } from './sorted.js';

/** A launch that comes this soon after a result is taken to have waited for it. */
const TRIGGER_MS = 100;
/** A program that takes this long between an answer and its next call is taken to have slept. */
const SLEEP_MS = 100;
/** A read is compared with this many of the writes before it. */
const WRITES_COMPARED = 50;

/** Fills in what each step waited for. Only a step that the program asked for earlier can be that. */
export function link(steps: readonly Step[], cell: CellSpan, { version }: Trace): void {
  const flow = new Flow<Step>(cell.source ?? '');
  const earlier = new Map<string | undefined, Step>();
  const byLine = new Map<number | undefined, Step>();
  const writes: Step[] = [];
  let sleep: Step | undefined;
  const [lastAnswered, lastReady] = [latestBy(steps, 'answered'), latestBy(steps, 'ready')];
  const ifEarlier = (step: Step | undefined): Step | undefined => step && earlier.get(step.call.id);

  for (const [index, step] of steps.entries()) {
    const { after, line, args, result, cause, reason, declared, times } = step.call;
    const started = times.launched ?? step.asked;
    step.after = version > 1 ? earlier.get(after) : ifEarlier(lastAnswered(step.asked));
    if (step.after) step.after.leadsOn = true;

    step.needs = flow.sourcesOf(args).filter(({ ready }) => ready <= started);
    const named = cause?.kind === 'call' ? (earlier.get(cause.call) ?? step.after) : undefined;
    if (named && reason !== 'guess') step.needs.push(named);
    const branch = reason === 'guess' ? (named ?? step.after) : decider(step, steps[index - 1], byLine.get(line));
    if (branch && branch.ready <= started) step.branch = branch;
    const trigger = times.launched === undefined ? undefined : ifEarlier(lastReady(started));
    if (trigger && started - trigger.ready < TRIGGER_MS) step.trigger = trigger;

    if (step.asked - (step.after?.answered ?? cell.times.started ?? 0) > SLEEP_MS) sleep = step;
    if (declared?.effect !== 'pure')
      Object.assign(step, { sleep, write: writes.findLast((write) => conflict(write, step)) });
    if (reason === 'write' && writes.push(step) > WRITES_COMPARED) writes.shift();

    byLine.set(line, step);
    flow.add(step, args, result);
    earlier.set(step.call.id, step);
  }
}

/** A trace has no resources. Where both tools declare them, they are taken to be named in the arguments. */
function conflict({ call: write }: Step, { call: read }: Step): boolean {
  return !write.declared?.resources || !read.declared?.resources || mentions(write.args, read.args);
}

/** A condition is taken to test the result of the last call before it. `lastRound` is the last step on the same line. */
function decider({ call, line }: Step, previous: Step | undefined, lastRound: Step | undefined): Step | undefined {
  if (line.decidedOn === undefined || !previous) return undefined;
  const samePlace = previous.call.line === call.line && previous.call.tool === call.tool;
  return !samePlace && (previous.call.line ?? 0) <= line.decidedOn ? previous : (lastRound ?? previous).branch;
}

/** Returns a function that finds the last step whose `moment` came by a given time. */
function latestBy(steps: readonly Step[], moment: 'ready' | 'answered'): (time: number) => Step | undefined {
  const sorted = steps.toSorted((a, b) => a[moment] - b[moment]);
  return (time) => sorted[countUpTo(sorted, time, (step) => step[moment]) - 1];
}
