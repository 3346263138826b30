// The reference: cells run one after another in a node:vm context, with tools that answer at once.
import { format } from 'node:util';
import { createContext, runInContext } from 'node:vm';
import { parse } from 'acorn';
import { createWorld } from './world.js';

export interface Outcome {
  output: string;
  value?: unknown;
  error?: { name: string; message?: string };
  /** In the order in which they started. */
  writes: unknown[];
}

/** The body of an async function in which top-level declarations set globals and the last expression is returned. */
function asFunctionBody(source: string): string {
  const { body } = parse(source, {
    ecmaVersion: 'latest',
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
  });
  const text = ({ start, end }) => source.slice(start, end);
  const statements = body.map((node) => {
    if (node.type === 'VariableDeclaration') return `(${node.declarations.map(text).join()})`;
    if (node.type === 'FunctionDeclaration') return `${node.id.name} = ${text(node)}`;
    return node === body.at(-1) && node.type === 'ExpressionStatement'
      ? `return (${text(node.expression)})`
      : text(node);
  });
  return statements.join(';\n');
}

export function createPlainRepl(failing: number, variables: object) {
  const world = createWorld(failing);
  let current: { lines: string[]; writes: unknown[]; abortAtWrite?: number; abort(): void };

  const tools = Object.fromEntries(
    Object.entries(world.tools).map(([name, { effect, blocking, act }]) => {
      const call = (...given) => {
        const args = structuredClone(given);
        if (effect || current.writes.push([name, args]) !== current.abortAtWrite) return act(...args);
        current.abort();
        return new Promise(() => {});
      };
      return [name, blocking ? call : async (...args) => call(...args)];
    }),
  );
  const console = { log: (...parts) => void current.lines.push(format(...parts)) };
  const context = createContext({
    ...structuredClone(variables),
    ...tools,
    tools,
    console,
    structuredClone,
    setTimeout: setImmediate,
  });

  return {
    files: world.files,
    has: (name: string) => name in context,
    /** With `abortAtWrite`, that write (from 1) starts and does nothing, and the cell goes no further. */
    async run(source: string, abortAtWrite?: number): Promise<Outcome> {
      const ending = await new Promise<Partial<Outcome>>((resolve) => {
        current = { lines: [], writes: [], abortAtWrite, abort: () => resolve({ error: { name: 'AbortError' } }) };
        runInContext(`(async () => {${asFunctionBody(source)}\n})()`, context).then(
          (value) => resolve({ value: structuredClone(value) }),
          ({ name, message }) => resolve({ error: { name, message } }),
        );
      });
      return { ...ending, output: current.lines.join('\n').trimEnd(), writes: current.writes };
    },
  };
}
