// The oracle for bash: the machine's own `bash` and utilities, with no part of sptc involved. It is no sandbox, so it runs
// only this project's own code. Each cell is a process, which takes up the variables and functions that the last one left.
// A tool is a function, and a program for `xargs`, that asks this process over a loopback socket.
import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { PlainResult } from './plain-repl.js';

export interface PlainBashOptions {
  tools?: Record<string, (...args: never[]) => unknown>;
  variables?: Record<string, string | string[]>;
}

export interface PlainBash {
  /** `signal` ends the cell with its reason, at a call that its main shell is waiting for. */
  run(source: string, options?: { signal?: AbortSignal }): Promise<PlainResult>;
  has(name: string): boolean;
  close(): Promise<void>;
}

/** Whether there is a `bash` of version 5 or later, with GNU's utilities. */
export function hasBash(): boolean {
  return spawnSync('bash', ['-c', '((BASH_VERSINFO >= 5)) && sed --version']).status === 0;
}

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** The answer's first character is the status, or `x` to end the cell. */
const ASK = `__ask() {
  local __socket __reply
  if (($# == 1)); then set -- "$1" "$(cat)"; fi
  exec {__socket}<>"/dev/tcp/127.0.0.1/$__PORT"
  printf '%s\\0' "$#" "$@" >&"$__socket"
  IFS= read -r -d '' __reply <&"$__socket"
  exec {__socket}>&-
  case $__reply in
    0*) printf '%s' "\${__reply:1}" ;;
    1*) printf '%s' "\${__reply:1}" >&2; return 1 ;;
    *) exit ;;
  esac
}`;

/** The cells' own names are in lower case, and no name of bash's or of the oracle's is. */
const SAVE = `__save() {
  for __name in \${!a*} ${[...'bcdefghijklmnopqrstuvwxyz'].map((letter) => `\${!${letter}*}`).join(' ')}; do declare -p "$__name"; done
  declare -f
  printf 'cd %q\\n' "$PWD"
} >"$__HOME/state"`;

function argumentsOf(words: string[]): unknown[] {
  if (!words[0]!.startsWith('--')) return words;
  return [Object.fromEntries(words.flatMap((word, index) => (index % 2 ? [] : [[word.slice(2), words[index + 1]]])))];
}

export async function openPlainBash({ tools = {}, variables = {} }: PlainBashOptions = {}): Promise<PlainBash> {
  const home = mkdtempSync(join(tmpdir(), 'sptc-bash-'));
  let running: AbortSignal | undefined;
  let aborted: Promise<unknown>;

  async function answer(name: string, words: string[]): Promise<string> {
    try {
      const value = await Promise.race([tools[name]!(...(argumentsOf(words) as never[])), aborted]);
      if (running?.aborted) return 'x';
      return value === undefined ? '0' : `0${typeof value === 'string' ? value : JSON.stringify(value)}\n`;
    } catch (error) {
      return `1${name}: ${(error as Error).message}\n`;
    }
  }

  const server = createServer((socket) => {
    let request = '';
    socket.on('error', () => {});
    socket.setEncoding('utf8').on('data', async (text) => {
      const [count, name, ...words] = (request += text).split('\0').slice(0, -1);
      if (name && words.length + 1 === Number(count)) socket.end(`${await answer(name, words)}\0`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  for (const folder of ['bin', 'work']) mkdirSync(join(home, folder));
  const names = Object.keys(tools);
  for (const name of names)
    writeFileSync(join(home, 'bin', name), `#!/usr/bin/env bash\n${ASK}\n__ask ${name} "$@"\n`, { mode: 0o755 });
  const assignments = Object.entries(variables).map(
    ([name, value]) => `${name}=${Array.isArray(value) ? `(${value.map(quote).join(' ')})` : quote(value)}`,
  );
  const functions = names.map((name) => `${name}() { __ask ${name} "$@"; }`);
  writeFileSync(join(home, 'state'), [ASK, SAVE, ...functions, ...assignments].join('\n'));
  const { port } = server.address() as AddressInfo;
  const env = { PATH: `${join(home, 'bin')}:${process.env.PATH}`, LC_ALL: 'C.UTF-8', __HOME: home, __PORT: `${port}` };

  return {
    async run(source, { signal } = {}) {
      running = signal;
      aborted = new Promise((resolve) => signal?.addEventListener('abort', resolve));
      const script = `exec 2>&1 </dev/null; source "$__HOME/state"; trap __save EXIT\n${source}\nwait`;
      const output = await new Promise<string>((resolve) =>
        execFile('bash', ['-c', script], { cwd: join(home, 'work'), env }, (_error, stdout) => resolve(stdout)),
      );
      const error = signal?.aborted ? { name: signal.reason.name, message: signal.reason.message } : undefined;
      return { output: output.trimEnd(), error, computeMs: 0 };
    },
    has: (name) =>
      new RegExp(`^(declare -\\S+ ${name}=|${name} \\(\\))`, 'm').test(readFileSync(join(home, 'state'), 'utf8')),
    async close() {
      rmSync(home, { recursive: true, force: true });
      await once(server.close(), 'close');
    },
  };
}
