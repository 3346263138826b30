import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

/** The Chromium on PATH, if there is one. */
export const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

/** Starts it headless, with nothing that would reach for the network. */
export function launchChromium() {
  if (!executablePath) throw new Error('There is no chromium on PATH');
  const disabled = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'];
  return chromium.launch({ executablePath, args: ['--no-first-run', ...disabled.map((name) => `--disable-${name}`)] });
}
