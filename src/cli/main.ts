#!/usr/bin/env node
import { Command } from 'commander';
import { findPackage, version } from '../common/manifest.js';
import * as ask from './commands/ask.js';
import * as audit from './commands/audit.js';
import * as mcp from './commands/mcp.js';
import * as run from './commands/run.js';
import * as serve from './commands/serve.js';
import * as trace from './commands/trace.js';
import { exit } from './output.js';
import { printable } from './read-text.js';

const program = new Command('sptc').description(findPackage().description).version(version);

for (const command of [run, trace, ask, audit, mcp, serve]) command.register(program);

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
await exit();
