// How a sandbox process is started, and what to tell the user when it cannot be.
import { spawn, type ChildProcess } from 'node:child_process';
import { PORTABLE, PORTABLE_VARIABLE } from '../../../sandbox/process/wire.js';
import { findNode } from './find-node.js';

/** All of the host's environment that a sandbox process gets: what decides how dates and numbers print, and where caches go. */
const INHERITED = ['TZ', 'LANG', 'LC_ALL', 'SystemRoot', 'HOME', 'XDG_CACHE_HOME'];
/** A process that ends by one of these has crashed. Any other signal was sent to it, and another process may do better. */
const CRASHES = ['SIGSEGV', 'SIGILL', 'SIGABRT', 'SIGBUS', 'SIGTRAP'];
const MAX_PRINTED_CHARS = 4000;

export function sandboxEnvironment(): Record<string, string> {
  const inherited = INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  return { ...Object.fromEntries(inherited), ...(PORTABLE && { [PORTABLE_VARIABLE]: '1' }) };
}

function refusal(cause: NodeJS.ErrnoException): Error {
  const remedies: Record<string, string> = {
    ERR_ACCESS_DENIED: "Under Node's permission model, start the host with --allow-child-process.",
    ENOENT: 'Node is no longer at that path. Restart the host.',
  };
  const remedy =
    remedies[cause.code ?? ''] ?? 'The host must be allowed to start processes, and have memory and files to spare.';
  return new Error(`The sandbox process could not be started: ${cause.message}. ${remedy}`, { cause });
}

function earlyEnd({ spawnfile }: ChildProcess, how: string, printed: string): Error {
  const said = /^\w*Error\b.*/m.exec(printed)?.[0] ?? printed.trim().split('\n')[0];
  return new Error(
    `The sandbox process ended as it started (${how})${said ? `: ${said}` : '.'}\n` +
      `It needs all of the package sptc, with its dependencies, as they were installed for ${spawnfile}, which must be ` +
      'Node 20.19 or later. Install sptc again with that Node.',
  );
}

/** Starts a process. If it cannot work, this throws, or calls `failed` before the process has sent anything. */
export function spawnSandbox(main: string, env: Record<string, string>, failed: (error: Error) => void): ChildProcess {
  const node = findNode();
  let child: ChildProcess;
  try {
    child = spawn(node, ['--no-node-snapshot', main], {
      env,
      serialization: PORTABLE ? 'json' : 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
  } catch (cause) {
    throw refusal(cause as Error);
  }

  let printed = '';
  const onError = (cause: Error): void => failed(refusal(cause));
  const onClose = (code: number | null, signal: string | null): void => {
    if (!signal || CRASHES.includes(signal))
      failed(earlyEnd(child, signal ? `signal ${signal}` : `exit code ${code}`, printed));
  };
  child.stderr
    ?.setEncoding('utf8')
    .on('data', (text: string) => (printed = (printed + text).slice(0, MAX_PRINTED_CHARS)));
  child.once('error', onError).once('close', onClose);
  // From its greeting on it speaks for itself, and an open pipe would keep the host alive.
  child.once('message', () => child.off('error', onError).off('close', onClose).stderr?.destroy());
  return child;
}
