// The builtins that just-bash lacks, or has in a form that would give a tool the wrong input.
import type { ToolShape } from '../../../process/protocol.js';
import type { CellRun } from './cell-run.js';
import { listJobs, wait, type Route } from './jobs.js';
import { decodeBytes, printed, type ExecResult, type State } from './just-bash.js';
import { trap } from './trap.js';

const NOT_FOUND = 127;
const MAX_TOOLS_NAMED = 40;

export const READS_LINES = /^(read|mapfile|readarray)$/;

/** The variables that `read` or `mapfile` sets. */
export function namesRead(name: string, args: readonly string[]): string[] {
  const takesValue = name === 'read' ? /^-\w*[dinNptu]$/ : /^-\w*[dnOsuCc]$/;
  const names = args.filter((arg, index) => !arg.startsWith('-') && !takesValue.test(args[index - 1] ?? ''));
  return names.length > 0 ? names : [name === 'read' ? 'REPLY' : 'MAPFILE'];
}

/** just-bash leaves the bytes of the input in these variables, where all others hold text. */
function decodeVariables({ env, arrays }: State, names: readonly string[]): void {
  for (const name of names) {
    const elements = arrays.get(name)?.elements;
    if (env.has(name)) env.set(name, decodeBytes(env.get(name)!));
    for (const [key, value] of elements ?? []) elements!.set(key, decodeBytes(value));
  }
}

function describeTools(tools: ReadonlyMap<string, ToolShape>): string {
  const names = [...tools.keys()].sort();
  const more = names.length > MAX_TOOLS_NAMED ? ` and ${names.length - MAX_TOOLS_NAMED} more` : '';
  return names.length > 0
    ? `The tools are: ${names.slice(0, MAX_TOOLS_NAMED).join(', ')}${more}.`
    : 'There are no tools.';
}

export interface BuiltinContext {
  state: State;
  route: Route;
  run: CellRun;
}

/** Runs a command that is neither a tool nor a function. `original` leaves it to just-bash. */
export async function runBuiltin(
  { state, route, run }: BuiltinContext,
  name: string,
  args: readonly string[],
  original: () => Promise<ExecResult>,
): Promise<ExecResult> {
  const [first = ''] = args;
  const { tools } = run.machine;
  if (name === 'trap') return trap(run, state, args);
  if (name === 'wait') return wait(route, args);
  if (name === 'jobs') return listJobs(route, args);
  if (name === 'tools' && args.length === 0)
    return printed(
      [...tools.keys()]
        .sort()
        .map((tool) => `${tool}\n`)
        .join(''),
    );
  if (name === 'tools') return printed('', `bash: tools: ${first}: no such tool. ${describeTools(tools)}\n`, NOT_FOUND);
  // Every function is known to child shells already.
  if ((name === 'export' && first === '-f') || (name === 'declare' && /^-(fx|xf)$/.test(first))) return printed();

  const result = await original();
  if (READS_LINES.test(name)) decodeVariables(state, namesRead(name, args));
  if (result.exitCode !== NOT_FOUND || !result.stderr.startsWith(`bash: ${name}: command not `)) return result;
  return printed('', `bash: ${name}: command not found. ${describeTools(tools)}\n`, NOT_FOUND);
}
