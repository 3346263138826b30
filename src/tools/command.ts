// A command must not go on changing files once its call has ended, or its host. So it runs in a session of its own, and
// beside it runs a warden: a small shell that holds a pipe from the host, and kills the session when the pipe closes.
// The system closes that pipe however the host dies.
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';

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
  try {
    options.signal?.throwIfAborted();
    const child = spawn(command, {
      ...options,
      signal: undefined,
      detached: HAS_SESSIONS,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    if (child.pid) warden?.stdin!.write(`${child.pid}\n`);
    await once(child, 'spawn');
    const [stdout, stderr] = [child.stdout as Socket, child.stderr as Socket];
    // These pipes go both ways, and an editor such as Vim waits for keys on standard error when it has no input.
    if (HAS_SESSIONS) for (const output of [stdout, stderr]) output.end();
    const kill = async (): Promise<unknown> => {
      warden?.stdin!.end();
      await dismissed;
      return child.kill('SIGKILL');
    };
    return { child, stdout, stderr, kill };
  } catch (error) {
    warden?.stdin!.end();
    throw error;
  }
}
