// What the benchmark's main process and its hosts say to each other.
import type { CallLimits } from 'sptc';

export interface HostSettings extends CallLimits {
  url: string;
  /** Unique to each process, and the seed of its cells. */
  id: number;
  repls: number;
  /** The calls to the endpoint in each cell. */
  calls: number;
  /** Whether cells also read and write files, and in what kind of scope. */
  scope?: 'redis' | 'local';
  leaseMs?: number;
}

export interface CellReport {
  ms: number;
  error?: string;
  /** Its read gave a version that had been replaced before the cell ran. */
  stale: boolean;
  readClaimed: boolean;
  /** The id of the write that it made. */
  wrote?: string;
}

/** What a host may ask of the simulated world. */
export interface Services {
  /** `sentAt` is by `machineMs`. */
  llm(sentAt: number): Promise<void>;
  read(file: string): number;
  save(file: string, write: string): Promise<void>;
  ready(): void;
  finished(report: CellReport): void;
}

export type Question = { number: number; name: keyof Services; args: unknown[] };
export type ToHost = { number: number; answer: unknown } | 'drain';

/** A clock that all processes on this machine share. */
export function machineMs(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}
