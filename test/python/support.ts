import { beforeAll, expect } from 'vitest';
import { createRepl } from '../../src/index.js';
import { open } from '../support/repl.js';

export const python = (options = {}) => open({ language: 'python', speculation: 'off', ...options });

/** Keeps the real process alive from one test of a file to the next. */
export function keepPython() {
  beforeAll(async () => {
    const repl = await createRepl({ language: 'python' });
    return () => repl.dispose();
  });
}

/** The value of a cell that must succeed with no note. */
export async function valueOf(repl, source) {
  const { value, error, notes } = await repl.run(source);
  expect({ error, notes }).toEqual({ error: undefined, notes: [] });
  return value;
}
