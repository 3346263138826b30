// Background jobs, which just-bash would run one after another.
//
// In just-bash a command does not write to a stream. It returns what it printed, and its caller passes that on. So a job
// whose output goes to a pipe, a file or a `$(…)` is *held* by the command that has that destination. Its output comes
// whole, at the `wait` for it or when that command ends. Any other job prints as it goes.
import { printed, textOfOutput, type ExecResult } from './just-bash.js';

const NO_SUCH_JOB = 127;

export interface Job {
  pid: number;
  /** It is never rejected. */
  done: Promise<void>;
  result?: ExecResult;
}

export function joinResults(results: readonly ExecResult[], exitCode: number): ExecResult {
  return printed(results.map(textOfOutput).join(''), results.map(({ stderr }) => stderr).join(''), exitCode);
}

/** Where the commands that are running print to. */
export interface Route {
  /** Whether each stream is returned to a caller, or else goes to the cell's output at once. */
  out: boolean;
  err: boolean;
  held: Set<Job>;
  /** The jobs that `wait` knows of. A subshell has none of its parent's. */
  jobs: Map<number, Job>;
  /** Those of them that `wait` has not reported yet. */
  fresh: Set<Job>;
  /** In a substitution, `jobs` lists those of the shell around it. */
  parent?: Route;
}

export function subshellRoute(out: boolean, err: boolean, parent?: Route): Route {
  return { out, err, held: new Set(), jobs: new Map(), fresh: new Set(), parent };
}

/** Waits for the jobs, and gives the output of those that the route holds. */
export async function collect(route: Route, jobs: readonly Job[]): Promise<ExecResult[]> {
  for (const job of jobs) await job.done;
  return jobs.filter((job) => route.held.delete(job)).map(({ result }) => result!);
}

export async function wait(route: Route, args: readonly string[]): Promise<ExecResult> {
  const pids = args.filter((arg) => !arg.startsWith('-'));
  const stranger = pids.find((pid) => !route.jobs.has(Number(pid)));
  if (stranger) return printed('', `bash: wait: pid ${stranger} is not a child of this shell\n`, NO_SUCH_JOB);
  let jobs = pids.length > 0 ? pids.map((pid) => route.jobs.get(Number(pid))!) : [...route.fresh];
  if (args.includes('-n')) {
    if (jobs.length === 0) return printed('', '', NO_SUCH_JOB);
    jobs = [jobs.find(({ result }) => result) ?? (await Promise.race(jobs.map((job) => job.done.then(() => job))))];
  }
  const results = await collect(route, jobs);
  for (const job of jobs) route.fresh.delete(job);
  return joinResults(results, args.length > 0 ? (jobs.at(-1)?.result!.exitCode ?? 0) : 0);
}

/** The `jobs` builtin, which scripts use to count the jobs that are running. */
export function listJobs({ fresh, parent }: Route, args: readonly string[]): ExecResult {
  const running = [...(parent?.fresh ?? []), ...fresh].filter(({ result }) => !result);
  const onlyPids = args.some((arg) => /^-\w*p/.test(arg));
  return printed(running.map(({ pid }, index) => (onlyPids ? `${pid}\n` : `[${index + 1}] ${pid} Running\n`)).join(''));
}
