// The oracle of the tests and benchmarks: a REPL of ordinary async functions, with no part of sptc involved. It is no
// sandbox, so it runs only this project's own code. It has no `node:vm` context either, since globals are slow in one
// and the benchmarks time it.
import { format } from 'node:util';
import { compileFunction } from 'node:vm';
import { parse, type Node, type Options, type Pattern } from 'acorn';

export interface PlainResult {
  output: string;
  value?: unknown;
  error?: { name: string; message: string };
  /** How long the cell ran before its first `await`. */
  computeMs: number;
}

export interface PlainCellOptions {
  /** Ends the cell with the signal's reason. Its code is not stopped, so it must be waiting for what never comes. */
  signal?: AbortSignal;
  /** No cell follows, so the declarations stay local to the cell, where they are fastest. */
  last?: boolean;
}

export interface PlainRepl {
  /** Resolves once the cell and every call that it made have ended. */
  run(source: string, options?: PlainCellOptions): Promise<PlainResult>;
  /** Whether a variable has a value, as it has once its declaration was reached. */
  has(name: string): boolean;
}

export interface PlainReplOptions {
  /** Each is `tools[name]`, and a global where its name is an identifier. */
  tools?: Record<string, (...args: never[]) => unknown>;
  /** Given as they are, not copied. */
  globals?: Record<string, unknown>;
}

/** Evaluates code in the scope that holds the variables. */
type Evaluate = (code: string) => unknown;

const EVALUATOR = '(function () { return eval(arguments[0]); })';

function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'ArrayPattern':
      return pattern.elements.flatMap(namesIn);
    case 'ObjectPattern':
      return pattern.properties.flatMap((part) => namesIn(part.type === 'Property' ? part.value : part));
    case 'AssignmentPattern':
      return namesIn(pattern.left);
    case 'RestElement':
      return namesIn(pattern.argument);
    default:
      return [];
  }
}

function isObjectLiteral(source: string, options: Options): boolean {
  try {
    return /^\s*{/.test(source) && parse(`(${source}\n)`, options).body.length === 1;
  } catch {
    return false;
  }
}

/**
 * Makes a cell the body of a function that returns its last expression, or calls it if it is an arrow function.
 * With `persist`, top-level declarations become assignments to `names`: `const a = 1; a` gives `(a = 1); return (a)`.
 */
function asFunctionBody(source: string, persist: boolean): { body: string; names: string[] } {
  const options = { ecmaVersion: 'latest', allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true } as const;
  if (isObjectLiteral(source, options)) return { body: `return (${source}\n)`, names: [] };
  const nodes = parse(source, options).body;
  const text = ({ start, end }: Node): string => source.slice(start, end);
  const names: string[] = [];
  const hoisted: string[] = [];
  const statements = nodes.map((node) => {
    if (node.type === 'ExpressionStatement' && node === nodes.at(-1)) {
      return `return (${text(node.expression)})${node.expression.type === 'ArrowFunctionExpression' ? '()' : ''}`;
    }
    if (persist && node.type === 'VariableDeclaration') {
      names.push(...node.declarations.flatMap(({ id }) => namesIn(id)));
      return `(${node.declarations.map((part) => (part.init ? text(part) : `${text(part)} = undefined`)).join()})`;
    }
    if (persist && (node.type === 'FunctionDeclaration' || node.type === 'ClassDeclaration')) {
      names.push(node.id.name);
      const assignment = `${node.id.name} = ${text(node)}`;
      if (node.type === 'ClassDeclaration') return assignment;
      hoisted.push(assignment);
      return '';
    }
    return text(node);
  });
  return { body: [...hoisted, ...statements].join(';\n'), names };
}

/** Where Node prints a string as `'line\n' +` on every line, the sandbox shows it as text. */
function unfold(printed: string): string {
  return printed.replace(/(?:'[^'\n]*\\n' \+\n *)+'[^'\n]*'/g, (folded) => {
    const text = folded
      .slice(1, -1)
      .replace(/' \+\n *'/g, '')
      .replaceAll('\\n', '\n');
    return text.trim().includes('\n') ? `\`${text}\`` : folded;
  });
}

export function createPlainRepl({ tools = {}, globals = {} }: PlainReplOptions): PlainRepl {
  let lines: string[] = [];
  let calls: Promise<unknown>[] = [];

  const track = (result: unknown): unknown => {
    if (!(result instanceof Promise)) return result;
    calls.push(result.catch(() => {}));
    return result;
  };
  const tracked = Object.entries(tools).map(
    ([name, call]) => [name, (...args: never[]) => track(call(...args))] as const,
  );
  const print = (...parts: unknown[]): void => void lines.push(unfold(format(...parts)));
  const given = {
    ...Object.fromEntries(tracked.filter(([name]) => /^[a-z_$][\w$]*$/i.test(name))),
    tools: Object.fromEntries(tracked),
    console: { log: print, error: print },
    ...globals,
  };
  const declared = new Set(Object.keys(given));
  let evaluate: Evaluate = compileFunction(`return ${EVALUATOR}`, [...declared])(...Object.values(given));

  /** New names get a scope inside the last one, so earlier functions keep seeing the variables that they know. */
  function compile(source: string, persist: boolean): () => Promise<unknown> {
    const { body, names } = asFunctionBody(source, persist);
    const fresh = names.filter((name) => !declared.has(name) && declared.add(name));
    if (fresh.length > 0) evaluate = evaluate(`let ${fresh.join()}; ${EVALUATOR}`) as Evaluate;
    return evaluate(`(async () => {${body}\n})`) as () => Promise<unknown>;
  }

  /** Waits for the calls that the cell did not await, and for those that follow from them. */
  async function drain(): Promise<void> {
    while (calls.length > 0) {
      await Promise.all(calls.splice(0));
      await new Promise((resolve) => setImmediate(resolve));
    }
  }

  return {
    has: (name) => declared.has(name) && evaluate(name) !== undefined,
    async run(source, { signal, last = false } = {}) {
      const cell = compile(source, !last);
      lines = [];
      calls = [];
      const aborted = new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
      const start = performance.now();
      const running = cell();
      const computeMs = performance.now() - start;
      const ending = await Promise.race([running.finally(drain), aborted]).then(
        (value) => ({ value }),
        ({ name, message }: Error) => ({ error: { name, message } }),
      );
      return { ...ending, output: lines.join('\n').trimEnd(), computeMs };
    },
  };
}
