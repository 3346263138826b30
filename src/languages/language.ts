// The seam between the core and a language. Most of it is the protocol of sandbox/process/protocol.ts, which the
// language's two processes speak. This is the rest: what the host must know before it sends them anything.
import type { SandboxConfig, ToolParameters } from '../../sandbox/process/protocol.js';
import type { Rule } from '../common/check.js';
import type { LanguageName, Tool } from '../types.js';
import type { AgentDialect } from './agent-dialect.js';
import type { Definition } from './supplied.js';

/** New text is a `call` if its statement names a tool, `inert` if it closes no statement and cannot reach one, and otherwise `code`. */
export type TextTrigger = 'call' | 'code' | 'inert';

/** Guesses from one cell's text, cheaply and generously, whether a pass could help. A wrong guess costs only speed. */
export interface Scanner {
  readonly mentionsTool: boolean;
  /** Known once `settle` has been called. When a cell is running, its first call gains nothing from being foreseen. */
  readonly mayCallTwice: boolean;
  /** Takes the next delta, and says whether it is worth a pass. With `wholeStatements`, only finished ones will be run. */
  scan(delta: string, wholeStatements: boolean): TextTrigger | undefined;
  /** Takes the source that will run, which need not be what streamed. */
  settle(source: string): void;
}

export interface Language {
  readonly name: LanguageName;
  /** What the model is told that it writes. */
  readonly title: string;
  /** The tags of the Markdown fences that hold its cells, in lower case. */
  readonly fenceTags: readonly string[];
  /** The extensions of its source files. */
  readonly extensions: readonly string[];
  readonly variableName: Rule;
  /** Whether a tool that does not say gives its value with no `await`. */
  readonly blocking: boolean;
  readonly agent: AgentDialect;
  /** For notes on a restore: examples of what a copy of the state cannot hold, and the value that is left in its place. */
  readonly words: { unsaved: string; nothing: string };
  /** The path of the main module of each of its processes. */
  main(process: 'real' | 'shadow'): string;
  /** Reads the host's packages, for a language that can import any. Throws for one that it cannot. */
  readPackages?(paths: readonly string[]): Promise<SandboxConfig['packages']>;
  /** How a call's arguments become a tool's input, for a language in which that depends on the tool's schema. */
  parametersOf?(tool: Tool): ToolParameters;
  /** Instructions for the model, and declarations of the tools. */
  describe(tools: Readonly<Record<string, Tool>>): string;
  /** The declarations alone, in this order, as the result of a search gives them. */
  declare(tools: readonly (readonly [name: string, tool: Tool])[]): string;
  /** What a prelude defines, for the description. */
  definitionsIn?(prelude: string): Definition[];
  /** A value as the language prints it, for a person to read. It need not go on past `chars` characters. */
  show(value: unknown, chars: number): string;
  /** For a REPL with these tools, a function that makes each cell's scanner. */
  scanners(toolNames: readonly string[]): () => Scanner;
}
