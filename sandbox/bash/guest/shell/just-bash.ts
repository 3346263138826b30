// The parts of just-bash that the shell is built on, with their types. common/script.ts hands them over.
import type { Command, CommandContext, ExecResult, InMemoryFs as PublicFs } from 'just-bash';
import { charactersOf } from './characters.js';
import './globals.js';
import type { CommandNode, FunctionNode, PipelineNode, ScriptNode, StatementNode } from './nodes.js';

export type { Command, CommandContext, ExecResult };

export interface ShellArray {
  kind: 'indexed' | 'associative';
  elements: Map<string, string>;
}

/** All that a shell knows apart from its files. These are the fields that are used here. */
export interface State {
  /** Every scalar, exported or not, and the special parameters. */
  env: Map<string, string>;
  arrays: Map<string, ShellArray>;
  functions: Map<string, FunctionNode>;
  /** For each function that is running: what its local variables hide. */
  localScopes: Map<string, string | undefined>[];
  cwd: string;
  options: Record<string, boolean>;
  shoptOptions: Record<string, boolean>;
  exportedVars: Set<string>;
  associativeArrays?: Set<string>;
  integerVars?: Set<string>;
  lowercaseVars?: Set<string>;
  uppercaseVars?: Set<string>;
  namerefs?: Set<string>;
  readonlyVars?: Set<string>;
  fileDescriptors?: Map<number, string>;
  /** What is left of the standard input that commands inherit, as bytes. */
  groupStdin?: string;
  groupStdinSourceFd?: number;
  inCondition: boolean;
  lastExitCode: number;
  startTime: number;
  lastBackgroundPid: number;
  nextVirtualPid: number;
  bashPid: number;
  processSubstitutions?: unknown[];
  hashTable?: Map<string, string>;
  signal?: AbortSignal;
  /** Added to the arguments of the first command. */
  extraArgs?: string[];
}

/** A command such as `xargs` starts a shell with a `cwd`. Arithmetic starts one without, for a `$(…)` inside it. */
export interface ExecOptions extends Pick<State, 'signal'> {
  cwd?: string;
  env?: Record<string, string>;
  replaceEnv?: boolean;
  stdin?: string;
  stdinKind?: 'text' | 'bytes';
  args?: string[];
}

export type FileEntry = { mode: number; mtime: Date } & (
  { type: 'file'; content?: Uint8Array | string } | { type: 'directory' } | { type: 'symlink'; target: string }
);

declare class FsBase {
  constructor(files: undefined, options: { maxTotalBytes: number });
  data: Map<string, FileEntry>;
  setEntry(path: string, entry: FileEntry): void;
  resolvePathWithSymlinks(path: string): string;
  resolveIntermediateSymlinks(path: string): string;
  writeFileSync(...args: Parameters<PublicFs['writeFileSync']>): void;
  readFileBuffer(path: string): Promise<Uint8Array>;
  stat(path: string): ReturnType<PublicFs['stat']>;
  lstat(path: string): ReturnType<PublicFs['stat']>;
  rm(path: string, options?: object): Promise<void>;
  readdirWithFileTypes(path: string): ReturnType<PublicFs['readdirWithFileTypes']>;
}

/** Counts what a script uses, and is asked before every step whether it may go on. */
declare class ScopeBase {
  constructor(limits: Limits);
  throwIfAborted(): void;
  remainingTimeMs(): number;
  appendOutput(): number;
  accountResult(result: ExecResult): ExecResult;
  relinquishOutput(): void;
}

export type Limits = Record<string, number>;

export interface InterpreterOptions {
  fs: FsBase;
  commands: Map<string, Command>;
  limits: Limits;
  executionScope: ScopeBase;
  exec(script: string, options: ExecOptions): Promise<ExecResult>;
}

/** The arguments of `runCommand`. Its standard input is bytes, and empty if it is to be inherited. */
export type Invocation = [
  name: string,
  args: string[],
  quoted: boolean[],
  stdin: string,
  skipFunctions?: boolean,
  defaultPath?: boolean,
  stdinDescriptor?: number,
  ownsStdin?: boolean,
];

/** Every step of a script goes through these methods. Each returns all that the step printed. */
export declare class InterpreterBase {
  constructor(options: InterpreterOptions, state: State);
  readonly ctx: { state: State; substitutionDepth?: number };
  /** Runs a substitution, `eval`, `source` or a script's file. */
  executeScript(node: ScriptNode): Promise<ExecResult>;
  executeStatement(node: StatementNode): Promise<ExecResult>;
  executePipeline(node: PipelineNode): Promise<ExecResult>;
  executeCommand(node: CommandNode, stdin: string, ownsStdin?: boolean): Promise<ExecResult>;
  /** Runs a simple command, once its words are expanded and its redirections are open. */
  runCommand(...invocation: Invocation): Promise<ExecResult>;
  buildExportedEnv(): Record<string, string>;
}

export interface Token {
  line: number;
  column: number;
  value: string;
}

/** `break`, `exit` and the like are thrown, with what had been printed on their way. */
export interface ControlFlow extends Error {
  stdout?: string;
  stderr?: string;
  exitCode?: number;
  levels?: number;
}

interface Internals {
  Bash: new (options: object) => Pick<InterpreterOptions, 'commands' | 'limits'> & { state: State };
  InMemoryFs: typeof FsBase;
  Interpreter: typeof InterpreterBase;
  Parser: new () => { parse(source: string): ScriptNode; tokens: Token[]; pos: number };
  ExecutionScope: typeof ScopeBase;
  /** The one kind of error that no construct of the shell catches. */
  LimitError: new (message: string) => ControlFlow;
  commandNames(): string[];
  /** Replaces everything that a subshell could change with a copy. */
  detach(state: State): void;
  serialize(script: ScriptNode): string;
  textOfOutput(result: ExecResult): string;
  /** Between text and a string that has one character for each of its bytes. */
  decodeBytes(bytes: string): string;
  encodeBytes(text: string): string;
}

declare function loadJustBash(replacements: object): Internals;

let descriptors = 0;

export const {
  Bash,
  InMemoryFs,
  Interpreter,
  Parser,
  ExecutionScope,
  LimitError,
  commandNames,
  detach,
  serialize,
  textOfOutput,
  decodeBytes,
  encodeBytes,
} = loadJustBash({
  // The original wraps a command's context in proxies against commands of third parties, and costs more than most
  // commands do. There are none here.
  guardContext: (context: CommandContext) => ({ context, revoke() {} }),
  // Every `<(…)` would be /dev/fd/63 or just below it, so jobs that run at once would read each other's.
  firstDescriptor: { valueOf: () => 63 + 64 * descriptors++ },
  // `{1..20000}` would stop at 10,000, and say nothing. One that is too long is still refused.
  longestRange: Infinity,
  charactersOf,
});

/** Makes the paths of a cell's `<(…)` the same in every run of it. */
export function resetDescriptors(): void {
  descriptors = 0;
}

export function copyState(state: State): State {
  const copy = { ...state, processSubstitutions: [] };
  detach(copy);
  return copy;
}

export function printed(stdout = '', stderr = '', exitCode = 0): ExecResult {
  return { stdout, stderr, exitCode };
}
