// The memory and CPU time of this process and its sandbox processes together, from Linux's /proc.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { sum } from '../harness/numbers.js';

/** Reads files of /proc, which vanish when their process or thread ends. */
function whileAlive<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return otherwise;
    throw error;
  }
}

function threadFiles(pid: string, name: string): string[] {
  const read = (thread: string): string[] =>
    whileAlive(() => [readFileSync(`/proc/${pid}/task/${thread}/${name}`, 'utf8')], []);
  return whileAlive(() => readdirSync(`/proc/${pid}/task`), []).flatMap(read);
}

/** `pid` and the Node processes below it. That leaves out the compiler that loads these TypeScript files. */
function family(pid = `${process.pid}`): string[] {
  if (process.platform !== 'linux') throw new Error('This measurement reads /proc, so it needs Linux.');
  if (!whileAlive(() => readlinkSync(`/proc/${pid}/exe`) === process.execPath, false)) return [];
  const children = threadFiles(pid, 'children').flatMap((list) => list.match(/\d+/g) ?? []);
  return [pid, ...children.flatMap((child) => family(child))];
}

/** Resident memory. Pages that the processes share count once for each. */
export function memoryMb(): number {
  const status = (pid: string): string => whileAlive(() => readFileSync(`/proc/${pid}/status`, 'utf8'), '');
  return sum(family().map((pid) => Number(/VmRSS:\s*(\d+)/.exec(status(pid))?.[1] ?? 0))) / 1024;
}

function cpuMs(): number {
  const threads = family().flatMap((pid) => threadFiles(pid, 'schedstat'));
  return sum(threads.map((text) => parseInt(text, 10))) / 1e6;
}

/** The CPU time spent, on every thread, while `work` runs. */
export async function cpuMsDuring(work: () => Promise<unknown>): Promise<number> {
  const before = cpuMs();
  await work();
  return cpuMs() - before;
}
