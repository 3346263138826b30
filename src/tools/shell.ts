import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkOptions, ofType, record } from '../common/check.js';
import { object, text } from '../common/json-schemas.js';
import { timerMs } from '../common/timers.js';
import { tool, type Call, type Tool } from '../index.js';
import { collect, follow } from './command-output.js';
import { startCommand } from './command.js';
import { codedError } from './errors.js';
import type { ResolvedLimits } from './limits.js';
import type { Root } from './root.js';
import { FOLDER, rootNote } from './schemas.js';

export interface ShellOptions {
  /** The name or path of a shell that takes `-c`, such as `bash`. Default: `/bin/sh`, or `cmd.exe` on Windows. */
  program?: string;
  /** The whole environment, apart from the variables that turn editors and pagers off. Default: the host's. */
  env?: Readonly<Record<string, string | undefined>>;
}

interface ShellInput {
  command: string;
  timeoutMs?: number;
  cwd?: string;
}

interface ShellResult {
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

const DEFAULT_PROGRAM = process.platform === 'win32' ? (process.env.ComSpec ?? 'cmd.exe') : '/bin/sh';

/** Nobody is there to close an editor, turn a page or type a password. */
const UNATTENDED = {
  EDITOR: 'true',
  VISUAL: 'true',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  MANPAGER: 'cat',
  GIT_TERMINAL_PROMPT: '0',
  // With no input, Vim waits for keys on standard error. This ends it once it has run its arguments' commands.
  VIMINIT: 'set noswapfile nomore | autocmd VimEnter * cquit',
};

/** A daemon in a session of its own outlives the command, and may hold its outputs open. */
const LAST_OUTPUT_MS = 1000;

async function run(
  input: Required<ShellInput>,
  shell: ShellOptions,
  maxChars: number,
  call: Call,
): Promise<ShellResult> {
  const { command, cwd, timeoutMs } = input;
  const { signal, progress } = call;
  const env = { ...(shell.env ?? process.env), ...UNATTENDED };
  const { child, stdout, stderr, kill } = await startCommand(command, { shell: shell.program, cwd, env, signal });
  const [printed, complained] = [collect(stdout, maxChars), collect(stderr, maxChars)];
  const stopFollowing = follow([stdout, stderr], progress);
  const closed = Promise.allSettled([once(stdout, 'close'), once(stderr, 'close')]);
  let late = false;
  const timer = setTimeout(() => ((late = true), void kill()), timerMs(timeoutMs));
  try {
    await once(child, 'exit', { signal });
  } finally {
    clearTimeout(timer);
    stopFollowing();
    // A background job would go on changing files after this write had ended, unseen by early reads.
    await kill();
    await Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
    stdout.destroy();
    stderr.destroy();
  }
  if (!late) return { exitCode: child.exitCode, stdout: printed(), stderr: complained() };
  const message = `The command was stopped after ${timeoutMs} ms (timeoutMs)\n${printed()}${complained()}`;
  throw codedError('ETIMEDOUT', message.trimEnd());
}

/** A model writes for Bash unless it is told that `/bin/sh` is something else. */
function nameOf(program: string): string {
  const real = isAbsolute(program) && existsSync(program) ? basename(realpathSync(program)) : basename(program);
  return real === basename(program) ? program : `${program} (${real})`;
}

/** It declares no resources: a command can change anything. */
export function shellTool(root: Root, options: ShellOptions, limits: ResolvedLimits): Tool {
  checkOptions('codingTools.shell', options, { program: ofType('string'), env: record });
  const shell = { ...options, program: options.program || DEFAULT_PROGRAM };
  const { commandMs, maxCommandMs, commandChars } = limits;
  return tool({
    effect: 'write',
    description:
      `Runs a command in a new ${nameOf(shell.program)} shell, with no input, editor or pager. A non-zero exit code is ` +
      `not an error. Background jobs end with the command. ${rootNote(root)}`,
    inputSchema: object(
      { command: text() },
      { timeoutMs: { type: 'integer', minimum: 1, maximum: maxCommandMs, default: commandMs }, cwd: FOLDER },
    ),
    outputSchema: object({ exitCode: { type: ['integer', 'null'] }, stdout: text(), stderr: text() }),
    execute: async ({ command, timeoutMs = commandMs, cwd = '.' }: ShellInput, call: Call) =>
      run({ command, timeoutMs, cwd: root.findFolder(cwd) }, shell, commandChars, call),
  });
}
