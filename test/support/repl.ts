import { execFileSync } from 'node:child_process';
import { beforeAll, onTestFinished, vi } from 'vitest';
import { createRepl, tool } from '../../src/index.js';

export const LEVELS = ['off', 'cautious', 'balanced', 'aggressive'] as const;

/** Its processes end with the test, unless `keepSandbox` holds them, so that a test can tell which are its own. */
export async function open(options = {}) {
  const repl = await createRepl({ warmMs: 0, ...options });
  onTestFinished(() => repl.dispose());
  const events = [];
  repl.on('call', (event) => events.push(event));
  return Object.assign(repl, { events });
}

/** Keeps the sandbox processes alive from one test of a file to the next, which saves starting them each time. */
export function keepSandbox() {
  beforeAll(async () => {
    const repl = await createRepl({ tools: { llm: logged().tool } });
    return () => repl.dispose();
  });
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 2 });

/** A tool whose every execution waits for the test to end it. */
export function gated(definition = {}) {
  const calls = [];
  const execute = (input, call) =>
    new Promise((resolve, reject) => {
      calls.push({ input, call, early: call.speculative, resolve, reject });
      call.signal.addEventListener('abort', () => reject(call.signal.reason));
    });
  return {
    tool: tool({ effect: 'pure', ...definition, execute }),
    calls,
    inputs: () => calls.map(({ input }) => input),
  };
}

/** A tool that answers at once, and logs its executions. */
export function logged(answer = (input) => `<${input}>`, definition = {}) {
  const calls = [];
  const execute = async (input, call) => (calls.push({ input, early: call.speculative, call }), answer(input, call));
  return {
    tool: tool({ effect: 'pure', ...definition, execute }),
    calls,
    inputs: () => calls.map(({ input }) => input),
  };
}

export function stream(repl, source, options?) {
  const cell = repl.cell(options);
  for (let i = 0; i < source.length; i += 3) cell.write(source.slice(i, i + 3));
  return cell;
}

export function sandboxPids(kind = '', parent = process.pid) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' }).split('\n');
  return rows
    .map((row) => /^\s*(\d+)\s+(\d+)\s.*sandbox\/\w+\/(\w+)\/main/.exec(row))
    .filter((match) => match && Number(match[2]) === parent && match[3].startsWith(kind))
    .map((match) => Number(match[1]));
}
