// What passes between a bash isolate and its process. A cell cannot reach JavaScript, so both sides can trust it.
import type { Failure, OutcomeUpdate, PassReport } from '../../process/protocol.js';
import type { Pass } from '../../process/shadow-end.js';

/** A call's outcome, as its command prints it. */
export type Printed = { text: string; error?: undefined } | { error: string };

export type Variable = string | string[] | Record<string, string>;

/** What every isolate can ask of its process. Each call waits for its answer. */
export interface Services {
  /** Whether to stop. The guest asks every few milliseconds while it computes. */
  stopping(): boolean;
  digest(algorithm: string, bytes: Uint8Array): Uint8Array;
  recode(text: string, from: 'latin1' | 'base64', to: 'latin1' | 'base64'): string;
}

export interface CellEnding {
  /** False if the cell was refused, and has changed nothing. */
  ran: boolean;
  status: number;
  error?: Failure;
  /** The line that was running. */
  line?: number;
}

export type CellEvent =
  | { type: 'output'; text: string }
  | { type: 'call'; call: number; tool: string; args: unknown[]; line: number }
  | { type: 'timer'; timer: number; ms: number }
  | { type: 'cleared'; timer: number }
  | { type: 'reading' }
  | { type: 'ended'; ending: CellEnding };

export interface RealServices {
  post(event: CellEvent): void;
  /** The clock's track of the tape (see taped-clock.ts). */
  recordClock(time: number, count: number): void;
  nextClock(): [time: number, count: number] | undefined;
}

export interface ShadowServices {
  report(report: PassReport<unknown[]>): void;
}

export interface PrintedUpdate extends Pick<OutcomeUpdate, 'from'> {
  call: number | { tool: string; args: unknown[] };
  outcomes: (Printed | undefined)[];
}

export type GuestPass = Omit<Pass, 'outcomes'> & { outcomes: PrintedUpdate[] };
