// Flags that several commands share. Each group is a function that adds it and a function that reads it.
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { isRecord } from '../common/check.js';
import { isTool, tool } from '../calls/tool.js';
import { LANGUAGE_NAMES } from '../languages/index.js';
import type { ReplOptions, SpeculationLevel, SpeculationOptions, Tool, ToolDefinition } from '../types.js';
import { holdsOtherData, recordTrace, type TraceRecorder } from '../trace/record.js';

const LEVELS: readonly SpeculationLevel[] = ['off', 'cautious', 'balanced', 'aggressive'];
const BUDGETS = ['maxInFlight', 'maxAhead', 'maxGuesses', 'maxWasted'] as const;

export interface SpeculationFlags extends Omit<SpeculationOptions, 'level'> {
  speculation: SpeculationLevel;
}

export interface LanguageFlags {
  language?: ReplOptions['language'];
  package?: string[];
}

export interface TraceFlags {
  trace?: string;
  tracePayloads: boolean;
}

/** Makes a commander parser for whole numbers of at least `min`. */
export function wholeNumber(min: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= min) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number of at least ${min}.`);
  };
}

export function addLanguageFlags(command: Command, byDefault = 'javascript'): Command {
  const collect = (path: string, earlier: string[] = []): string[] => [...earlier, path];
  return command
    .addOption(new Option('--language <name>', `of the cells (default: ${byDefault})`).choices(LANGUAGE_NAMES))
    .option('--package <path>', 'a folder or wheel of pure Python that cells may import; may repeat', collect);
}

/** The REPL's `language` and `packages` options. */
export function languageFrom(flags: LanguageFlags): Pick<ReplOptions, 'language' | 'packages'> {
  return { language: flags.language, packages: flags.package };
}

export function addSpeculationFlags(command: Command): Command {
  return command
    .addOption(new Option('--speculation <level>', 'what may launch early').choices(LEVELS).default('balanced'))
    .option('--max-in-flight <n>', 'early calls running at once (default: 16)', wholeNumber(1))
    .option('--max-ahead <n>', 'calls launched and not yet claimed (default: 256)', wholeNumber(1))
    .option('--max-guesses <n>', 'guessed calls per cell, at aggressive (default: 32)', wholeNumber(0))
    .option('--max-wasted <n>', 'retracted calls before a cell stops speculating (default: 64)', wholeNumber(0));
}

/** The REPL's `speculation` option. */
export function speculationFrom(flags: SpeculationFlags): SpeculationOptions {
  const given = BUDGETS.filter((name) => flags[name] !== undefined);
  return { level: flags.speculation, ...Object.fromEntries(given.map((name) => [name, flags[name]])) };
}

export function addTraceFlags(command: Command): Command {
  return command
    .option('--trace <file>', 'record a trace, for `sptc trace`')
    .option('--no-trace-payloads', 'leave arguments, results and output out of the trace');
}

/** The REPL's `trace` option, if a trace was asked for. The caller closes it when its REPLs are done. */
export function traceFrom(flags: TraceFlags, title?: string): TraceRecorder | undefined {
  const { trace, tracePayloads: payloads } = flags;
  if (trace === undefined) return undefined;
  if (holdsOtherData(trace)) throw new Error(`--trace would overwrite ${trace}, which is not a trace`);
  return recordTrace(trace, { title, payloads });
}

export function addToolsFlag(command: Command): Command {
  return command.option('--tools <module>', 'a module whose default export is an object of tools');
}

/** The REPL's `tools` option: the default or `tools` export of the module at `path`, or none without a path. */
export async function loadTools(path: string | undefined): Promise<Record<string, Tool>> {
  if (path === undefined) return {};
  if (!existsSync(path)) throw new Error(`Cannot load tools from ${path}: there is no such file`);
  const exported = await import(pathToFileURL(path).href).catch((cause: unknown) => {
    throw new Error(`Cannot load tools from ${path}: ${String(cause)}`, { cause });
  });
  const tools: unknown = exported.tools ?? exported.default;
  if (!isRecord(tools) || typeof tools.execute === 'function') {
    throw new Error(`${path} must export an object of tools, as in: export default { search: tool({ execute }) }`);
  }
  return Object.fromEntries(Object.entries(tools).map(([name, given]) => [name, toTool(given, `${path}: ${name}`)]));
}

/** A plain definition will do, so that a module works from a folder where `sptc` cannot be imported. */
function toTool(given: unknown, origin: string): Tool {
  try {
    return isTool(given) ? (given as Tool) : tool(given as ToolDefinition);
  } catch (cause) {
    throw new Error(`${origin}: ${(cause as Error).message}`, { cause });
  }
}
