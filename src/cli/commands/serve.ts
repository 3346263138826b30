import type { Command } from 'commander';
import { addTraceFlags, traceFrom, type TraceFlags } from '../flags.js';
import { printable } from '../read-text.js';

/** Puts off the first SIGTERM until the server is idle, so that a host whose whole group is signalled gets its results. */
function drainOnTermination(): (busy: boolean) => void {
  let [busy, signalled] = [false, false];
  const endIfIdle = (): void => {
    if (signalled && !busy) process.stdout.write('', () => process.kill(process.pid, 'SIGTERM'));
  };
  process.once('SIGTERM', () => ((signalled = true), endIfIdle()));
  return (now) => ((busy = now), endIfIdle());
}

async function serveStdio(flags: TraceFlags): Promise<void> {
  const { serve } = await import('../../integrations/serve/server.js');
  const trace = traceFrom(flags, 'sptc serve');
  try {
    const warn = (message: string): void => console.error(`warning: ${printable(message)}`);
    await serve({ input: process.stdin, output: process.stdout, warn, trace, onBusy: drainOnTermination() });
  } finally {
    trace?.close();
  }
}

export function register(program: Command): void {
  const command = program
    .command('serve')
    .description('serve REPLs to a host in any language, by JSON-RPC on standard input and output');
  addTraceFlags(command).action(serveStdio);
}
