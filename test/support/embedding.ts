import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { startScriptedModel } from './scripted-model.js';

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const CLI = fromRoot('dist/src/cli/main.js');

/** A PNG of one pixel, in base64. */
export const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 5 });

export function scratchFolder(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'sptc-test-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Returns a function that gives the call events of one type so far. */
export function eventsOf(repl) {
  const events = [];
  repl.on('call', (event) => events.push(event));
  return (type) => events.filter((event) => event.type === type);
}

/** A model that gives `replies` in turn, and then says "Done." Requests for the model `small` go to `small`. */
export async function scriptedModel(replies, small?) {
  const left = [...replies];
  const model = await startScriptedModel((request) =>
    request.model === 'small' ? small(request) : (left.shift() ?? ['Done.']),
  );
  onTestFinished(() => model.close());
  return model;
}

export const cellCall = (code, more = {}) => ({ tool: 'repl', input: { code }, ...more });
