import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codingTools } from '../../src/tools/index.js';
import { scratchFolder } from '../support/embedding.js';

/** Coding tools on a new folder, called with no REPL in between. */
export function workspace(files = {}, options = {}) {
  const root = scratchFolder(files);
  const tools = codingTools({ root, ...options });
  const call = async (name, input, more = {}) =>
    tools[name].execute(input, { signal: new AbortController().signal, progress() {}, ...more });
  return { root, tools, call, saved: (name) => readFileSync(join(root, name), 'utf8') };
}
