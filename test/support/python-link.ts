// Runs a script of this project's in a Python process, and serves its tool calls from JavaScript. The script answers
// requests through python_link.py.
import { spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export type CallTool = (tool: string, args: unknown[]) => unknown;

export interface PythonLink extends Disposable {
  /** Once `signal` aborts, the request rejects, and its calls are neither made nor answered. */
  request<Answer>(message: object, callTool?: CallTool, signal?: AbortSignal): Promise<Answer>;
}

interface Incoming {
  request: number;
  call?: number;
  tool: string;
  args: unknown[];
  value?: unknown;
  failure?: string;
}

interface Pending {
  resolve(value: never): void;
  reject(reason: unknown): void;
  callTool: CallTool | undefined;
}

const DECODERS: Record<string, (content: never) => unknown> = {
  $bytes: (hex: string) => Uint8Array.from(Buffer.from(hex, 'hex')),
  $int: BigInt,
  $float: Number,
  $set: (items: unknown[]) => new Set(items),
  $map: (entries: [unknown, unknown][]) => new Map(entries),
};

function encode(this: Record<string, unknown>, key: string): unknown {
  const value = this[key];
  if (typeof value === 'bigint') return { $int: String(value) };
  if (typeof value === 'number' && !Number.isFinite(value)) return { $float: String(value) };
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString('hex') };
  if (value instanceof Set) return { $set: [...value] };
  return value instanceof Map ? { $map: [...value] } : (value ?? null);
}

function decode(_key: string, value: unknown): unknown {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  const [tag = '', content] = entries[0] ?? [];
  return entries.length === 1 && Object.hasOwn(DECODERS, tag) ? DECODERS[tag]!(content as never) : value;
}

/** Such as `Python 3.12.1`, or nothing if the command does not run. */
export function pythonVersion(command = 'python3'): string | undefined {
  return spawnSync(command, ['--version'], { encoding: 'utf8' }).stdout?.trim() || undefined;
}

export function linkPython(script: URL, command = 'python3'): PythonLink {
  const folder = fileURLToPath(new URL('.', import.meta.url));
  // Sets are ordered as in sptc's REPL, whose hash seed is 0 too, as far as the two builds of Python hash alike.
  const env = { ...process.env, PYTHONPATH: folder, PYTHONHASHSEED: '0' };
  const child = spawn(command, ['-B', fileURLToPath(script)], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const pending = new Map<number, Pending>();
  let requests = 0;
  let failure: Error | undefined;

  const send = (message: object): void => void child.stdin.write(`${JSON.stringify(message, encode)}\n`);
  const fail = (error: Error): void => {
    failure ??= error;
    for (const { reject } of pending.values()) reject(failure);
    pending.clear();
  };
  child.on('error', fail).on('close', (status) => fail(new Error(`${command} ended with status ${status}`)));
  // A broken pipe is followed by one of those events, which says more.
  child.stdin.on('error', () => {});

  async function serveCall({ request, call, tool, args }: Incoming, callTool: CallTool | undefined): Promise<void> {
    let outcome: object;
    try {
      outcome = { value: await callTool?.(tool, args) };
    } catch (error) {
      outcome = { failure: (error as Error).message };
    }
    if (pending.has(request)) send({ call, ...outcome });
  }

  createInterface({ input: child.stdout }).on('line', (line) => {
    const message = JSON.parse(line, decode) as Incoming;
    const asker = pending.get(message.request);
    if (!asker) return;
    if (message.call !== undefined) return void serveCall(message, asker.callTool);
    pending.delete(message.request);
    if (message.failure) asker.reject(new Error(message.failure));
    else asker.resolve(message.value as never);
  });

  return {
    request: (message, callTool, signal) =>
      new Promise((resolve, reject) => {
        if (failure) throw failure;
        signal?.throwIfAborted();
        const request = ++requests;
        pending.set(request, { resolve, reject, callTool });
        signal?.addEventListener('abort', () => pending.delete(request) && reject(signal.reason));
        send({ ...message, request });
      }),
    [Symbol.dispose]: () => void child.kill(),
  };
}
