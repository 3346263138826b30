// Every message between the host and the two sandbox processes of a language.
import type { Packed } from './pack.js';
import type { CopyProgress, SavedState, Segment, VariableKind } from './state.js';

export interface Failure {
  name: string;
  message: string;
  line?: number;
  column?: number;
  toolName?: string;
  traceback?: string;
  /** A tool error's `code`, such as `ENOENT`, its HTTP `status`, and the message of its `cause`. */
  details?: Record<string, string | number>;
}

/** How a call ended. A value travels packed (see pack.ts), so that nothing can change it on the way. */
export type Outcome<Value = Packed> = { value: Value; error?: undefined } | { error: Failure };

export interface ToolShape {
  name: string;
  blocking: boolean;
  deterministic: boolean;
  /** A call may be a write. With `varies`, it may also be one that can launch, which only the host can tell. */
  write: boolean;
  varies?: boolean;
  /** Where the input is an object: the properties that a language's positional arguments fill, in order. */
  parameters?: string[];
  /** They fill them even when the only argument is itself an object, and any more of them go in a list, in `rest`. */
  positional?: boolean;
  rest?: string;
  /** For a language whose arguments are all text: how to read an input that is no object, or else each property. */
  wordType?: WordType;
  wordTypes?: Record<string, WordType>;
  /** The input is an object with a property that must be given. */
  needsInput?: boolean;
}

export type WordType = 'string' | 'boolean' | 'json' | 'string[]' | 'json[]';

/** The part of a tool's shape that its language works out from its schema. */
export type ToolParameters = Omit<ToolShape, 'name' | 'blocking' | 'deterministic' | 'write' | 'varies'>;

export interface SandboxLimits {
  cpuMs: number;
  wallMs: number;
  memoryMb: number;
  sourceChars: number;
  nestingDepth: number;
  outputChars: number;
  argumentBytes: number;
  resultBytes: number;
  calls: number;
}

/** How much of a nested value is printed, as a cell's value and by its console. */
export type PrintLimits = Record<'valueDepth' | 'valueItems' | 'logDepth' | 'logItems', number>;

export interface SandboxConfig {
  tools: ToolShape[];
  /** The names of tools that have been removed. A restored state keeps its aliases of these, which may come back. */
  formerTools?: string[];
  limits: SandboxLimits & PrintLimits;
  /** The files of the host's packages, by their paths in the language's folder for packages. */
  packages?: [path: string, bytes: Uint8Array][];
}

/** What a tape holds (see tape.ts). The host keeps the tracks, and does not read them. */
export type Mark = number | string;
export type Tracks = Record<string, Mark[]>;

/** A tape to replay. With `pause` the cell was suspended where it ends, and otherwise it ended there by itself. */
export interface Replay {
  tracks: Tracks;
  pause?: number[];
}

export interface RunRequest {
  type: 'run';
  cell: number;
  source: string;
  seed: number;
  /** The cell is to have a tape, which starts as `replay` if there is one. */
  taped?: boolean;
  replay?: Replay;
}

/** Asks which variables these cells, and the functions in these segments, may read. A property is given as `.name`. */
export interface ReadsRequest extends Pick<SavedState, 'segments' | 'texts'> {
  type: 'reads';
  sources: string[];
}

/** A REPL has one request open at a time, and gets one `reply` to it. */
export type RealRequest =
  | { type: 'create'; config: SandboxConfig; durable: boolean; restore?: SavedState }
  | RunRequest
  | ReadsRequest
  | { type: 'get'; name: string }
  | { type: 'set'; variables: Packed }
  /** The tools from now on. What the state holds of a tool goes by its name: it calls whichever tool has that name. */
  | { type: 'tools'; tools: ToolShape[] }
  | { type: 'checkpoint' };

export type ToReal =
  | RealRequest
  | { type: 'settle'; call: number; outcome: Outcome }
  | { type: 'stop' }
  /** Ends the cell, and its tape, as soon as it waits. No call is settled after this. */
  | { type: 'suspend' }
  /** Stops or starts the count of `wallMs`. */
  | { type: 'clock'; paused: boolean }
  /** While a cell is held, time stands still for its timers. */
  | { type: 'hold'; held: boolean }
  | { type: 'copy'; names: string[] }
  | { type: 'dispose' };

export interface Reply {
  type: 'reply';
  value?: Packed;
  /** The value as its language prints it, where that is not as JavaScript does. */
  printed?: string;
  error?: Failure;
  notes?: string[];
  /** A note says that an `await` was forgotten, so what the cell wrote is in doubt. */
  missedAwait?: boolean;
  /** The console text past `outputChars`: how long it was, and how it ended. */
  overflow?: { chars: number; tail: string };
  /** Set when the state may have changed: the variables that exist now. Earlier copies are out of date. */
  variables?: [name: string, kind: VariableKind][];
  copy?: CopyProgress;
  /** After a restore: the variables of which a part could not be made again. */
  damaged?: string[];
  /** The state may hold a tool, or a function that calls one. */
  holdsTools?: boolean;
  /** The tape is whole, so that the cell can be replayed. It has a `pause` if the cell was suspended. */
  taped?: Pick<Replay, 'pause'>;
}

export type FromReal =
  | Reply
  | { type: 'started' }
  | { type: 'output'; text: string }
  /**
   * `after` is the call whose result the program was given last. `tool` may also name one that has been removed, or be
   * `display`, which every language offers as a blocking call unless a tool has the name, and which a shadow passes over.
   */
  | { type: 'call'; call: number; tool: string; args: Packed; line?: number; after?: number }
  | { type: 'timer' }
  /** The program is behind in taking in results, or has caught up. Meanwhile the host holds back further calls. */
  | { type: 'congested'; congested: boolean }
  /** The cell has read the clock. The `time` is given where the shadow's reading at that place can be the same. */
  | { type: 'reading'; time?: number }
  /** More of the tape. */
  | { type: 'taped'; tracks: Tracks }
  /** A replay has come to where the cell was suspended. */
  | { type: 'replayed' }
  | { type: 'copied'; copy: CopyProgress }
  /** The isolate is gone. `stuck` means that only killing the process will free its thread. */
  | { type: 'lost'; message: string; stuck?: boolean };

export interface CellUpdate {
  id: number;
  /** The source from offset `from` on. The shadow has what comes before. */
  from: number;
  text: string;
  ended: boolean;
  seed: number;
  /** What the real run has read from the clock. */
  readings: number[];
  level: 'cautious' | 'balanced' | 'aggressive';
  /** False where no tool can be reached, so that only finished statements are worth running. */
  reachesTools: boolean;
}

/** The outcomes of one call's occurrences, from `from` on. `undefined` is one that has not ended. */
export interface OutcomeUpdate<Value = Packed> {
  /** The shadow's number for the call or, where the host has not been given one, its tool and arguments. */
  call: number | { tool: string; args: Value };
  from: number;
  outcomes: (Outcome<Value> | undefined)[];
}

export interface PassRequest {
  type: 'pass';
  /** With the first pass, and the first after `lost`. */
  config?: SandboxConfig;
  /** Set when the real state has changed: the shadow forgets its copy, its outcomes and its call numbers. */
  variables?: [name: string, kind: VariableKind][];
  segments: Segment[];
  /** Long strings that the segments refer to. `undefined` frees one. */
  texts: [id: number, text: string | undefined][];
  outcomes: OutcomeUpdate[];
  /** The cells to run, in order. The shadow forgets any other. */
  cells: CellUpdate[];
  maxAhead: number;
  maxGuesses: number;
}

/** `prepare` makes the isolate ahead of the first pass. */
export type ToShadow =
  PassRequest | { type: 'prepare'; config: SandboxConfig } | { type: 'cancel' } | { type: 'dispose' };

/** Gives a number to a call's tool and arguments, so that they cross once however many passes want them. */
export interface CallDefinition<Args = Packed> {
  number: number;
  tool: string;
  /** Missing for a write whose input is unknown. */
  args?: Args;
  /** For a write whose input is an object: the fields of it that are unknown. */
  unknownFields?: string[];
}

/** One call that a pass made. `timers` is how many had fired before it. An `open` one is in a loop that may yet get an exit. */
export type Want = [
  call: number,
  occurrence: number,
  cell: number,
  line: number,
  guess: boolean,
  timers: number,
  open: boolean,
];

/** Where an unknown came from. Lines are those of the cell that the unknown holds up. */
export type Source =
  /** The result of a call that had not ended. */
  | { kind: 'call'; tool: string; line: number }
  /** Something that a shadow cannot know, such as `Date.now`, or the name of a variable that its copy lacks. */
  | { kind: 'value'; name: string; line?: number }
  /** Code that had yet to stream could still change it. */
  | { kind: 'unfinished'; line?: number };

/** A place in a cell where a pass could not name a call, or could only guess at one. Each place is listed once. */
export interface Blocked {
  cell: number;
  line: number;
  /** Missing where the function that is called there is itself unknown. */
  tool?: string;
  /** What the arguments, or the branch that the call is in, depend on. Empty where the pass cannot tell. */
  sources: Source[];
}

/** Why a pass did not get to the end of a cell: it had found `maxAhead` calls, ran out of time, or met an error. */
export interface Stop {
  cell: number;
  why: 'ahead' | 'time' | 'error';
  line?: number;
}

export interface PassReport<Args = Packed> {
  type: 'report';
  definitions: CallDefinition<Args>[];
  /** In program order. Missing when nothing had changed since the last pass. */
  wants?: Want[];
  /** These two come with the wants of a final report. */
  blocked?: Blocked[];
  stops?: Stop[];
  /** False for the early report of a long pass. */
  final: boolean;
  /** A call that is not among the wants is not wanted. */
  conclusive: boolean;
  /** No result that is still to come could change the wants, short of a failure. */
  complete?: boolean;
  /** The pass ran out of time. */
  exhausted: boolean;
  /** Variables to copy. */
  needs: string[];
}

/** After `lost`, the shadow knows nothing, and takes no pass without a `config`. */
export type FromShadow = PassReport | { type: 'lost'; stuck?: boolean; idle?: boolean };

/** A message on a process's channel, which many REPLs share. */
export type Envelope<Message> = [repl: number, message: Message];

/** What a process says first. */
export interface Greeting {
  error?: string;
}
