// Why a call was not claimed, and what to change, in the words of someone who has never heard of the shadow.
import type { CallCause, CallReason } from '../types.js';
import type { CallSpan } from './timeline.js';

export interface Explanation {
  /** A word or two, for a row. */
  brief: string;
  why: string;
  /** What would let such calls run early, or keep them from being wasted. The same change always has the same words. */
  change?: string;
}

type Words = [brief: string, why: string, change?: string];

interface Facts {
  tool: string;
  reason: CallReason | undefined;
  /** The cause's name: another tool, a value, a budget, a limit or a level. */
  name: string | undefined;
  /** ` on line 3`, or nothing. */
  where: string;
}

const BUDGETS = new Map([
  ['maxInFlight', 'As many early calls were running as maxInFlight allows.'],
  ['maxAhead', 'As many early calls were waiting to be claimed as maxAhead allows.'],
  ['maxGuesses', 'The cell had made as many guesses as maxGuesses allows.'],
  ['maxWasted', 'The cell had wasted as many calls as maxWasted allows, or an open loop had run that far ahead.'],
  ['journalBytes', "The cell's arguments and results had outgrown limits.journalBytes."],
]);

export const CHANGES = {
  turnOn: "Turn speculation on, with the level 'balanced'.",
  guess: "Use the level 'aggressive', which starts both sides of an undecided branch.",
  stream: 'Stream the code into the cell with cell.write while the model writes it.',
  budget: (name: string) => `Raise ${name === 'journalBytes' ? 'limits' : 'speculation'}.${name}.`,
  toolLimit: (tool: string, limit: string) => `Raise the ${limit} of ${tool}, if its endpoint has room.`,
  effect: (tool: string) => `If ${tool} changes nothing, declare its effect as 'pure' or 'read'.`,
};

const CAUSES: Record<CallCause['kind'], (facts: Facts) => Words> = {
  'no-effect': ({ tool }) => [
    'no effect',
    `${tool} declares no effect, so it is never started early.`,
    CHANGES.effect(tool),
  ],
  effect: ({ tool, reason }) =>
    reason === 'retracted'
      ? ['effect changed', `The effectOf of ${tool} gave two answers.`, 'Make effectOf depend on the input alone.']
      : [
          'write',
          `${tool} is declared to write, and a write runs only when the program reaches it.`,
          `If some calls of ${tool} change nothing, say which with effectOf.`,
        ],
  level: ({ name }) =>
    name === 'off'
      ? ['off', "The speculation level was 'off'.", CHANGES.turnOn]
      : ['undecided', `It was in an undecided branch, and the level '${name}' does not guess.`, CHANGES.guess],
  call: ({ reason, name = 'another call', where }) =>
    reason === 'guess'
      ? [`hangs on ${name}`, `The result of ${name}${where} decided whether it would be made.`, CHANGES.guess]
      : [
          `needs ${name}`,
          `It needed the result of ${name}${where}, so it could start no sooner than that came.`,
          `Let ${name} start early or answer sooner, or make this call without its result.`,
        ],
  value: ({ name, where }) => [
    `needs ${name ?? 'a value'}`,
    `It depends on ${name ?? 'a value'}${where}, which is known only once the cell runs.`,
    `Keep ${name ?? 'the clock, random bytes and live objects'} out of the calls' arguments and conditions, or give the cell a variable of plain data instead.`,
  ],
  unfinished: ({ where }) => [
    'code to come',
    `It depends on code${where} that the model had yet to finish.`,
    'Ask the model to put what a call needs before the call, and to keep loops and functions short.',
  ],
  computation: ({ where }) => [
    'long computation',
    `The code before it${where} computes for too long to be run ahead.`,
    'Move long computations to an earlier cell, or into a tool.',
  ],
  error: ({ where }) => [
    'error ahead',
    `When the code was run ahead, it threw${where} before it reached this call.`,
    'Move what cannot be run ahead to an earlier cell, or into a tool.',
  ],
  'not-streamed': () => [
    'not streamed',
    'The cell came whole, so there was no time to start it early.',
    CHANGES.stream,
  ],
  late: () => [
    'reached first',
    'The program reached it before the code had been run ahead that far.',
    'Stream the code as it is written. A call in its last few tokens has no time to gain.',
  ],
  write: ({ tool, name = 'another tool', where }) => [
    `after ${name}`,
    `The call to ${name}${where} might have changed what it reads.`,
    `If ${name} does not change what ${tool} reads, give both tools resources that say so.`,
  ],
  timer: () => [
    'after a timer',
    'The cell slept before it, and a read must see the world as it is after the sleep.',
    'If the sleeps only space calls out, use a rateLimit instead.',
  ],
  approval: ({ tool }) => [
    'after an approval',
    'A person may have changed what it reads while authorize was waiting for them.',
    `Give ${tool} a stamp.`,
  ],
  invalidate: () => [
    'invalidated',
    'The host called repl.invalidate before the result was claimed.',
    'Give repl.invalidate only the resources that changed.',
  ],
  stamp: ({ tool }) => ['stamp', `The stamp of ${tool} changed, failed or was too slow, so the result might be stale.`],
  unreachable: () => [
    'no Redis',
    'Redis could not say what other hosts had written.',
    'Check the connection to Redis.',
  ],
  budget: ({ name = 'a budget' }) => [name, BUDGETS.get(name) ?? `${name} was full.`, CHANGES.budget(name)],
  'tool-limit': ({ tool, name = 'concurrency' }) =>
    name === 'unreachable'
      ? ['no Redis', `Redis could not give ${tool} a slot.`, 'Check the connection to Redis.']
      : [name, `The ${name} of ${tool} had no room, and real calls go first.`, CHANGES.toolLimit(tool, name)],
  shared: () => ['shared', 'It took the result of an identical call, since its tool is deterministic.'],
  failure: () => ['failed early', 'The early call failed. Such a failure is never delivered: the call is made afresh.'],
  'back-off': ({ tool }) => [
    'back-off',
    `An early call to ${tool} had failed, so further ones were paused.`,
    `If ${tool} fails when it is overloaded, declare its concurrency or rateLimit.`,
  ],
  authorize: ({ tool }) => [
    'not authorized',
    'authorize said no, or had not answered yet.',
    `If that is safe, have authorize allow ${tool} at once when call.speculative is true.`,
  ],
  schema: ({ tool }) => [
    'invalid input',
    `The input schema of ${tool} refused the arguments, or had not answered yet.`,
  ],
  child: ({ tool }) => [
    'child given up',
    `${tool} gave up a child REPL that was waiting for the claim, or that child read the clock.`,
    `Bound the child of ${tool} with limits.wallMs, and not with a deadline of the tool's own.`,
  ],
  code: () => [
    'retracted',
    'Later code or results showed that the program would not make the early call.',
    "If wasted calls are costly, use the level 'cautious'.",
  ],
  tools: ({ tool }) => ['tool replaced', `setTools replaced or removed ${tool} before the early call was claimed.`],
  cell: ({ reason }) => {
    if (reason === 'aborted') return ['aborted', 'Its cell was aborted, or its REPL disposed.'];
    if (reason === 'retracted') return ['overtaken', 'A later cell ran before its own.'];
    return ['unclaimed', 'Its cell ended without asking for it.'];
  },
};

/** A trace of version 1 has reasons and no causes. Most reasons have only one cause. */
const REASONS: Record<CallReason, (facts: Facts) => Words> = {
  write: ({ tool }) => ['write', `${tool} writes, or declares no effect.`, CHANGES.effect(tool)],
  off: (facts) => CAUSES.level({ ...facts, name: 'off' }),
  'not-foreseen': () => ['not-foreseen', 'It could not be foreseen. A trace of this version does not say why.'],
  guess: () => ['guess', 'It was in an undecided branch.', CHANGES.guess],
  budget: () => ['budget', 'A speculation budget was full.', 'Raise speculation.maxInFlight, maxAhead or maxWasted.'],
  'back-off': CAUSES['back-off'],
  'not-authorized': CAUSES.authorize,
  'invalid-input': CAUSES.schema,
  'after-write': readTooSoon,
  stale: readTooSoon,
  failed: CAUSES.failure,
  preempted: CAUSES['tool-limit'],
  retracted: CAUSES.code,
  unclaimed: CAUSES.cell,
  aborted: CAUSES.cell,
};

function readTooSoon({ tool, reason }: Facts): Words {
  const change = `Give ${tool} and the tools that write resources, so that only writes which overlap count.`;
  return [reason!, 'A write or a timer might have changed what it reads.', change];
}

/** There is nothing to explain about a call that was claimed, or has not ended. */
export function explain({ tool, reason, cause }: CallSpan): Explanation | undefined {
  if (reason === undefined) return undefined;
  const facts = { tool, reason, name: cause?.name, where: cause?.line ? ` on line ${cause.line}` : '' };
  const words = (cause && own(CAUSES, cause.kind)) ?? own(REASONS, reason);
  const [brief, why, change] = words?.(facts) ?? [reason, reason];
  return { brief, why, change };
}

/** A trace may name a cause that this version does not know, or `constructor`. */
function own<Key extends string, Value>(table: Record<Key, Value>, key: Key): Value | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
