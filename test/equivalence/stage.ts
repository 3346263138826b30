// A real REPL whose tools follow the case that is being played: its world, latencies and failures.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { createRepl, tool, type Call, type Cell, type SpeculationLevel } from '../../src/index.js';
import { VARIABLES, type Case } from './cases.js';
import { createWorld } from './world.js';

export const pause = (ms: number, signal?: AbortSignal) => (ms ? sleep(ms, undefined, { signal }) : nextTurn());

function everyNth(n: number | undefined) {
  let count = 0;
  return () => n !== undefined && ++count % n === 0;
}

function createScene({ failing, earlyFailures, postponements, latencies }: Case) {
  let executions = 0;
  return {
    world: createWorld(failing),
    failsEarly: everyNth(earlyFailures),
    postpones: everyNth(postponements),
    nextLatency: () => latencies[executions++ % latencies.length],
    running: undefined as { cell: Cell; writes: unknown[]; abortAtWrite?: number } | undefined,
    /** Writes that started early, or with no cell running. */
    strayWrites: [] as string[],
  };
}

type Scene = ReturnType<typeof createScene>;

/** A read looks as it starts and a write lands as it ends, so a read that overlaps a write comes back stale. */
async function execute(scene: Scene, { tool: name, args, signal, speculative }: Call) {
  const { effect, act } = scene.world.tools[name];
  const latency = () => pause(scene.nextLatency(), signal);
  if (effect) {
    const outcome = async () => {
      if (speculative && scene.failsEarly()) throw new Error('only an early call fails so');
      return act(...args);
    };
    return outcome().finally(latency);
  }
  if (!scene.running || speculative) return void scene.strayWrites.push(name);
  const { cell, writes, abortAtWrite } = scene.running;
  if (writes.push([name, args]) === abortAtWrite) return cell.abort();
  return latency().then(() => act(...args));
}

export async function createStage(level: SpeculationLevel) {
  let scene: Scene;
  const tools = Object.entries(createWorld(0).tools).map(
    ([name, { effect, resources, deterministic, blocking, concurrency }]) => [
      name,
      tool({
        effect,
        resources,
        deterministic,
        blocking,
        concurrency,
        execute: (_input, call) => execute(scene, call),
      }),
    ],
  );
  const repl = await createRepl({
    tools: Object.fromEntries(tools),
    speculation: level,
    authorize: (call) => !(call.speculative && scene.postpones()),
    limits: { wallMs: 20_000 },
  });
  return {
    repl,
    async set(given: Case): Promise<Scene> {
      scene = createScene(given);
      for (const [name, value] of Object.entries(VARIABLES)) await repl.set(name, value);
      return scene;
    },
  };
}

export type Stage = Awaited<ReturnType<typeof createStage>>;
