// The oracle for Python: REPLs in one ordinary `python3` process, with no part of sptc involved. It is no sandbox, so
// it runs only this project's own code. Its REPLs share their imported modules, and their cells take turns.
import PQueue from 'p-queue';
import type { PlainResult } from './plain-repl.js';
import { linkPython, type CallTool } from './python-link.js';

export interface PlainPythonTool {
  /** Takes the arguments as sptc passes them, with the keyword ones as a last object. It may return a promise. */
  call(...args: never[]): unknown;
  /** Default: true. Otherwise the tool is a coroutine function. */
  blocking?: boolean;
  /** The properties of an object `inputSchema`, which positional arguments fill. */
  parameters?: readonly string[];
}

export interface PlainPythonOptions {
  tools?: Record<string, PlainPythonTool['call'] | PlainPythonTool>;
  variables?: Record<string, unknown>;
}

export interface PlainPythonRepl {
  /**
   * Resolves once the cell and every call that it made have ended. `computeMs` is the time before its first call.
   * `signal` ends the cell with its reason. The code is not stopped, so it must be waiting for a call, and stays so.
   */
  run(source: string, options?: { signal?: AbortSignal }): Promise<PlainResult>;
  has(name: string): Promise<boolean>;
  /** Frees the variables. */
  close(): Promise<void>;
}

export interface PlainPython extends Disposable {
  open(options?: PlainPythonOptions): Promise<PlainPythonRepl>;
}

/** Needs Python 3.10 or later. */
export function startPlainPython(command?: string): PlainPython {
  const link = linkPython(new URL('plain_python.py', import.meta.url), command);
  // Standard output belongs to the whole process, so only one cell at a time can print to it.
  const turns = new PQueue({ concurrency: 1 });
  let opened = 0;

  async function open({ tools = {}, variables = {} }: PlainPythonOptions = {}): Promise<PlainPythonRepl> {
    const repl = ++opened;
    const byName = new Map<string, PlainPythonTool>(
      Object.entries(tools).map(([name, given]) => [name, typeof given === 'function' ? { call: given } : given]),
    );
    const shapes = [...byName].map(([name, { blocking = true, parameters }]) => ({ name, blocking, parameters }));
    const callTool: CallTool = (name, args) => byName.get(name)!.call(...(args as never[]));
    await link.request({ do: 'open', repl, tools: shapes, variables });

    async function run(source: string, signal: AbortSignal | undefined): Promise<PlainResult> {
      if (signal?.aborted) return { output: '', error: endingOf(signal), computeMs: 0 };
      const result = await link
        .request<PlainResult>({ do: 'run', repl, source }, callTool, signal)
        .catch(async (error) => {
          if (!signal?.aborted) throw error;
          return { output: await link.request<string>({ do: 'output', repl }), error: endingOf(signal), computeMs: 0 };
        });
      return { ...result, output: result.output.trimEnd(), value: (result as PlainResult).value ?? undefined };
    }

    return {
      run: (source, { signal } = {}) => turns.add(() => run(source, signal)),
      has: (name) => link.request({ do: 'has', repl, name }),
      close: () => link.request({ do: 'close', repl }),
    };
  }

  return { open, [Symbol.dispose]: () => link[Symbol.dispose]() };
}

function endingOf({ reason }: AbortSignal): PlainResult['error'] {
  return { name: reason.name, message: reason.message };
}
