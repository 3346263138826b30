// The memory and time that work takes. Figures that include the sandbox processes come from Linux's /proc.
import { readFileSync, readlinkSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../harness/numbers.js';

const TICK_MS = 10;

/** Reads files of /proc, which vanish when their process ends. */
function whileAlive<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return otherwise;
    throw error;
  }
}

function read(pid: string, file: string): string {
  return whileAlive(() => readFileSync(`/proc/${pid}/${file}`, 'utf8'), '');
}

/** `pid` and the Node processes below it. That leaves out the compiler that loads these TypeScript files. */
function family(pid = `${process.pid}`): string[] {
  if (process.platform !== 'linux') throw new Error('This measurement reads /proc, so it needs Linux.');
  if (!whileAlive(() => readlinkSync(`/proc/${pid}/exe`) === process.execPath, false)) return [];
  const children = read(pid, `task/${pid}/children`).match(/\d+/g) ?? [];
  return [pid, ...children.flatMap((child) => family(child))];
}

/** Resident memory. Pages that the processes share count once for each. */
export function memoryMb(): number {
  return sum(family().map((pid) => Number(/VmRSS:\s*(\d+)/.exec(read(pid, 'status'))?.[1] ?? 0))) / 1024;
}

function cpuMs(): number {
  // User and system time are the 12th and 13th fields after the name. They include threads that have ended.
  const ticks = family().flatMap((pid) =>
    read(pid, 'stat')
      .replace(/^.*\) /, '')
      .split(' ')
      .slice(11, 13),
  );
  return sum(ticks.map(Number)) * TICK_MS;
}

/** The CPU time spent, on every thread, while `work` runs. */
export async function cpuMsDuring(work: () => Promise<unknown>): Promise<number> {
  const before = cpuMs();
  await work();
  return cpuMs() - before;
}

/** The CPU time that this process alone spends while `work` runs. */
export async function hostCpuMsDuring(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** The longest that this process's event loop is held up while `work` runs. */
export async function longestStallMs(work: () => Promise<unknown>): Promise<number> {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  // A delay is the gap between two samples, so there must be one before the work and one after it.
  await sleep(5);
  await work();
  await sleep(5);
  delays.disable();
  return delays.max / 1e6;
}
