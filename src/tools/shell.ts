import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { object, text } from '../common/json-schemas.js';
import { tool, type Call, type Tool } from '../index.js';
import type { Root } from './root.js';

interface ShellInput {
  command: string;
  timeoutMs?: number;
}

interface ShellResult {
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 3_600_000;
const MAX_OUTPUT_CHARS = 4_000_000;

/** Returns a function that gives the stream's text so far. */
function collect(stream: Readable): () => string {
  let kept = '';
  let total = 0;
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    kept += chunk.slice(0, MAX_OUTPUT_CHARS - kept.length);
    total += chunk.length;
  });
  return () => (total > kept.length ? `${kept}\n[… ${total - kept.length} characters left out]` : kept);
}

function killGroup(child: ChildProcess): void {
  try {
    if (child.pid) process.kill(-child.pid, 'SIGKILL');
  } catch {
    // The group is empty already, or this is Windows, which has none.
    child.kill('SIGKILL');
  }
}

async function run(cwd: string, input: ShellInput, signal: AbortSignal): Promise<ShellResult> {
  const { command, timeoutMs = DEFAULT_TIMEOUT_MS } = input;
  signal.throwIfAborted();
  const child = spawn(command, { cwd, shell: true, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  // A background job would go on changing files after this write had ended, unseen by early reads.
  child.once('exit', () => killGroup(child));
  const timer = setTimeout(() => {
    const printed = (stdout() + stderr()).slice(-2000);
    child.emit('error', new Error(`The command was stopped after ${timeoutMs} ms (timeoutMs)\n${printed}`.trimEnd()));
  }, timeoutMs);
  try {
    await once(child, 'close', { signal });
    return { exitCode: child.exitCode, stdout: stdout(), stderr: stderr() };
  } finally {
    clearTimeout(timer);
    if (child.exitCode === null && child.signalCode === null) killGroup(child);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}

/** It declares no resources: a command can change anything. */
export function shellTool(root: Root): Tool {
  return tool({
    effect: 'write',
    description:
      'Runs a shell command in the root folder. A non-zero exit code does not throw. Background jobs end with the command.',
    inputSchema: object(
      { command: text() },
      { timeoutMs: { type: 'integer', minimum: 1, maximum: MAX_TIMEOUT_MS, default: DEFAULT_TIMEOUT_MS } },
    ),
    outputSchema: object({ exitCode: { type: ['integer', 'null'] }, stdout: text(), stderr: text() }),
    execute: (input: ShellInput, { signal }: Call) => run(root.path, input, signal),
  });
}
