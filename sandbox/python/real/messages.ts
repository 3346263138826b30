// What the real process and `sptc_real` say to each other. Values of the program's travel encoded, as bytes.
import type { Failure, SandboxLimits, ToolShape } from '../../process/protocol.js';
import type { CopyProgress, SavedState, Segment, Slice } from '../../process/state.js';

/** Each entry's arguments, and its result. */
export interface Entries {
  start(tools: ToolShape[], maxCopyChars: number, formerTools: string[]): null;
  tools(tools: ToolShape[]): null;
  /** Gives the variables of which a part could not be made again. */
  restore(segments: Segment[], texts: SavedState['texts']): string[];
  /** Gives the value, or why it cannot be copied. */
  get(name: string): Uint8Array | string | null;
  set(variables: Uint8Array): null;
  /** With `firstText`, Python forgets which texts the host has, and numbers new ones from there. */
  begin(firstText: number | undefined, first: Slice | undefined): CopyBegun;
  slice(slice: Slice): Sliced;
  abandon(): null;
  run(cell: number, source: string, seed: number, limits: SandboxLimits): RunReport;
  reads(sources: string[], segments: Segment[], texts: SavedState['texts'], nestingDepth: number): string[];
}

export interface CopyBegun {
  names: string[];
  /** The variables that hide a tool. */
  hiding: string[];
  keptTexts: number[];
  sliced: Sliced | null;
}

/** A copy that has passed its bound, or run out of memory, has no `progress`. */
export interface Sliced {
  progress?: Omit<CopyProgress, 'droppedTexts'>;
  finished?: boolean;
  chars?: number;
  /** Once the copy is complete: all the texts that it uses. */
  keptTexts?: number[] | null;
  overflow?: string;
}

export interface RunReport {
  /** False if it did not compile. */
  ran: boolean;
  value?: Uint8Array;
  printed?: string;
  error?: Failure;
  notes: string[];
  missedAwait?: boolean;
  holdsTools?: boolean;
  /** It was interrupted, or passed this limit, at this line. */
  stopped: boolean;
  limit?: 'nestingDepth';
  line?: number | null;
  /** It ended with a `MemoryError`, and if it is `full`, the memory is still taken. */
  outOfMemory: boolean;
  full: boolean;
}

/** What a running cell posts. */
export type CellNotice =
  | [type: 'call', id: number, tool: string, args: Uint8Array, line: number | null]
  | [type: 'timer']
  | [type: 'sliced', sliced: Sliced];

/** A running cell has nothing to do until a call ends, or for so long. */
export type Wait = [type: 'wait', ms: number | null];

export interface WaitAnswer {
  settled: [call: number, value: Uint8Array | null, failure: Failure | null][];
  /** How long the cell has been held, in all. */
  heldMs: number;
  stop: boolean;
  slice: Slice | null;
}
