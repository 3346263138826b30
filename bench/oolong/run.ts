// One task through the recursive agent, timed and scored.
import { APIError } from 'openai';
import { ask, type AskOptions, type AskStats } from '../../src/agent/index.js';
import type { LanguageName, SpeculationLevel } from '../../src/index.js';
import { score } from './tasks/score.js';
import type { Task } from './tasks/task.js';

export const LEVELS = ['off', 'cautious', 'balanced', 'aggressive'] as const satisfies SpeculationLevel[];

/** The agent's limit on sub-calls at once. */
export const CALLS_AT_ONCE = 16;

export interface Outcome {
  wallMs: number;
  score: number;
  stats: AskStats;
  /** Why there was no answer. */
  error?: string;
}

export interface Run extends Outcome {
  scenario: string;
  /** The script's style, or the task's family where a live model chose its own style. */
  style: string;
  level: SpeculationLevel;
  task: string;
  /** With `task`, pairs a run with those at the other levels. */
  repeat: number;
  /** In a recording, which is played back in the same language. Default: JavaScript. */
  language?: LanguageName;
  limitMs?: number;
  /** In a replay, the requests that the recording had no reply to. */
  unrecorded?: number;
}

/** Gets the runs of one mode, as they finish. */
export interface Collector {
  expect(runs: number): void;
  add(run: Run): void;
}

/** A run that fails scores 0. An endpoint that fails, other than by refusing one request, ends the benchmark. */
export async function runTask(
  task: Pick<Task, 'question' | 'context' | 'gold'>,
  options: AskOptions,
): Promise<Outcome> {
  const start = performance.now();
  let stats!: AskStats;
  try {
    const { answer } = await ask(task.question, {
      concurrency: CALLS_AT_ONCE,
      ...options,
      context: task.context,
      onEvent: (event) => event.type === 'stats' && (stats = event.stats),
    });
    return { wallMs: performance.now() - start, score: score(answer, task.gold), stats };
  } catch (error) {
    if (error instanceof APIError && error.status !== 400) throw error;
    return { wallMs: performance.now() - start, score: 0, stats, error: (error as Error).message };
  }
}
