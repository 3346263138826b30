#!/usr/bin/env node
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { printable } from './text.js';

const { version, description } = createRequire(import.meta.url)('sptc/package.json') as Record<string, string>;
const program = new Command('sptc').description(description!).version(version!);

for (const file of readdirSync(new URL('commands', import.meta.url)).filter((name) => /^\w+\.[jt]s$/.test(name))) {
  const { register } = await import(`./commands/${file}`);
  register(program);
}

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  console.error(`error: ${printable(error instanceof Error ? error.message : String(error))}`);
  process.exitCode = 1;
}
