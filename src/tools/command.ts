// A command must not go on changing files once its call has ended, or its host. So it runs in a session of its own, and
// beside it runs a warden: a small shell that holds a pipe from the host, and kills the session when the pipe closes.
// The system closes that pipe however the host dies.
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { openOutputPipes } from './pipes.js';

/** Programs such as `timeout` leave the command's process group, but not its session. */
const WARDEN = 'read -r session || exit; read -r _; kill -s KILL -- "-$session"; pkill -KILL -s "$session"';

/** Windows has no sessions. There, Node itself ends a child with its host, unless the child is detached. */
const HAS_SESSIONS = process.platform !== 'win32';

export interface Command {
  child: ChildProcess;
  stdout: Socket;
  stderr: Socket;
  /** Kills the command and all that it started. It may be called again. */
  kill(): Promise<unknown>;
}

async function startWarden(): Promise<ChildProcess> {
  const warden = spawn('/bin/sh', ['-c', WARDEN], { cwd: '/', detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  await once(warden, 'spawn');
  // The command may have killed its warden.
  warden.stdin.on('error', () => {});
  return warden;
}

/** Starts a command with no input and no terminal. */
export async function startCommand(command: string, options: SpawnOptions): Promise<Command> {
  const warden = HAS_SESSIONS ? await startWarden() : undefined;
  const dismissed = warden && once(warden, 'exit');
  // Node's own pipes will do on other systems, and have to where there is no temporary folder to write in.
  const pipes = process.platform === 'linux' ? await openOutputPipes().catch(() => []) : [];
  const [out, err] = pipes;
  try {
    options.signal?.throwIfAborted();
    const child = spawn(command, {
      ...options,
      signal: undefined,
      detached: HAS_SESSIONS,
      stdio: ['ignore', out?.writer ?? 'pipe', err?.writer ?? 'pipe'],
    });
    if (child.pid) warden?.stdin!.write(`${child.pid}\n`);
    await once(child, 'spawn');
    const [stdout, stderr] = [out?.reader ?? (child.stdout as Socket), err?.reader ?? (child.stderr as Socket)];
    // Node's pipes go both ways, and a program that reads one would wait for ever.
    if (HAS_SESSIONS && !out) for (const output of [stdout, stderr]) output.end();
    const kill = async (): Promise<unknown> => {
      warden?.stdin!.end();
      await dismissed;
      return child.kill('SIGKILL');
    };
    return { child, stdout, stderr, kill };
  } catch (error) {
    warden?.stdin!.end();
    for (const { reader } of pipes) reader.destroy();
    throw error;
  } finally {
    for (const { writer } of pipes) closeSync(writer);
  }
}
