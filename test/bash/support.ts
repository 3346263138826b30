import { beforeAll } from 'vitest';
import { createRepl } from '../../src/index.js';
import { logged, open } from '../support/repl.js';

export const bash = (options = {}) => open({ language: 'bash', speculation: 'off', ...options });

/** Keeps the sandbox processes alive from one test of a file to the next. */
export function keepBash() {
  beforeAll(async () => {
    const repl = await createRepl({ language: 'bash', tools: { llm: logged().tool } });
    return () => repl.dispose();
  });
}

/** The output of a cell that must end with no error. */
export async function outputOf(repl, source: string): Promise<string> {
  const { output, error } = await repl.run(source);
  if (error) throw new Error(`${error.name}: ${error.message}`);
  return output.trimEnd();
}
