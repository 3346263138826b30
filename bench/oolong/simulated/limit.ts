// The critical-path limit: how long runs take on the engine model if computing is free and every call starts as soon
// as its closing parenthesis has streamed and its inputs exist. The agent's limit on calls at once still holds.
import { setImmediate } from 'node:timers/promises';
import PQueue from 'p-queue';
import { Engine, type EngineModel, type EngineRequest } from './engine.js';
import type { Plan, PlannedCall } from './plan.js';

type Turn = Plan['turns'][number];

/** Resolves, for each mark, when the output has reached it. */
function generate(engine: Engine, request: Omit<EngineRequest, 'onMark'>): Map<number, Promise<void>> {
  const resolvers: (() => void)[] = [];
  const reached = new Map(request.marks.map((mark) => [mark, new Promise<void>((resolve) => resolvers.push(resolve))]));
  engine.submit({ ...request, onMark: (index) => resolvers[index]!() });
  return reached;
}

/** The calls of a retry that the failed cell had spelled out too, but did not reach. */
function unreached(turn: Turn, retry: Turn | undefined): PlannedCall[] {
  if (!turn.failed || !retry || turn.calls.length === 0) return [];
  return retry.calls.filter(({ prompt }) => !turn.calls.some((call) => call.prompt === prompt));
}

async function play(engine: Engine, { turns }: Plan, queue: PQueue): Promise<void> {
  const replies = new Map<PlannedCall, Promise<void>>();

  function send(call: PlannedCall): Promise<void> {
    const { prompt, reply } = call;
    const request = { model: 'sub', promptChars: prompt.length, marks: [reply.length] } as const;
    return replies.set(call, generate(engine, request).get(reply.length)!).get(call)!;
  }

  for (const [index, turn] of turns.entries()) {
    const marks = [...new Set([...turn.calls.map(({ at }) => at), turn.chars])].sort((a, b) => a - b);
    const streamed = generate(engine, { model: 'root', promptChars: 0, marks });
    const done = new Map<PlannedCall, Promise<void>>();
    let lastReady: Promise<unknown> = Promise.resolve();
    for (const call of turn.calls) {
      lastReady = Promise.all([streamed.get(call.at), ...call.needs.map((need) => done.get(need))]);
      const start = (): Promise<void> => (call.child ? play(engine, call.child, queue) : queue.add(() => send(call)));
      done.set(call, replies.get(call) ?? lastReady.then(start));
    }
    // Any one reply shows that the scripted bug will throw. To start a call after that would be to guess the retry.
    let known = false;
    for (const call of unreached(turn, turns[index + 1])) {
      void lastReady.then(() => queue.add(async () => known || send(call)));
    }
    void Promise.race(done.values()).then(() => (known = true));
    await Promise.all([streamed.get(turn.chars), ...done.values()]);
  }
}

/** Each run's limit in milliseconds, when they share one engine and start `gapMs` apart. */
export async function limits(plans: Plan[], model: EngineModel, concurrency: number, gapMs = 0): Promise<number[]> {
  const engine = new Engine(model);
  const runs: Promise<number>[] = [];
  for (;;) {
    const nextRun = runs.length < plans.length ? runs.length * gapMs : Infinity;
    const time = Math.min(nextRun, engine.next());
    if (time === Infinity) return Promise.all(runs);
    engine.advance(time);
    if (time === nextRun)
      runs.push(play(engine, plans[runs.length]!, new PQueue({ concurrency })).then(() => engine.now - time));
    await setImmediate();
  }
}
