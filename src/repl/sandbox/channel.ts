import { fork, type ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';
import { createOutbox } from '../../../sandbox/process/outbox.js';
import type { Envelope, Greeting } from '../../../sandbox/process/protocol.js';

export type ProcessKind = 'real' | 'shadow';

export interface ChannelListener<In> {
  receive(message: In): void;
  /** The process has ended, and the channel with it. */
  died(cause: string): void;
}

/** One REPL's connection to a sandbox process. */
export interface Channel<Out> {
  /** Rejects if the process cannot work at all. */
  ready: Promise<void>;
  send(message: Out): void;
  /** While any channel is busy, its process keeps the host alive. */
  setBusy(busy: boolean): void;
  /** If it was the last, resolves once the process has exited. */
  close(): Promise<void>;
}

/** All of the host's environment that a sandbox process gets: what decides how dates and numbers print. */
const INHERITED = ['TZ', 'LANG', 'LC_ALL', 'SystemRoot'];

/** The one piece of module state: REPLs that know nothing of each other share these, which makes a REPL cheap. */
const shared = new Map<ProcessKind, SandboxProcess>();

class SandboxProcess {
  readonly #child: ChildProcess;
  readonly #peers = new Map<number, ChannelListener<never>>();
  readonly #busy = new Set<number>();
  readonly #ready: Promise<void>;
  readonly #exited: Promise<void>;
  // A failed send means that the process has died, which `close` reports.
  readonly #post = createOutbox((batch) => this.#child.connected && this.#child.send(batch, () => {}));
  #lastId = 0;
  ending = false;

  constructor(kind: ProcessKind) {
    this.#child = fork(createRequire(import.meta.url).resolve(`#sandbox/javascript/${kind}/main`), {
      execArgv: ['--no-node-snapshot'],
      env: Object.fromEntries(INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []))),
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#exited = new Promise((resolve) => {
      const end = (cause: string): void => {
        this.ending = true;
        const peers = [...this.#peers.values()];
        this.#peers.clear();
        for (const peer of peers) peer.died(cause);
        resolve();
      };
      this.#child.on('error', (error) => end(error.message));
      // After `close`, no message is still on its way.
      this.#child.once('close', (code, signal) => end(signal ? `signal ${signal}` : `exit code ${code}`));
    });
    this.#ready = new Promise((resolve, reject) => {
      void this.#exited.then(resolve);
      this.#child.on('message', (message: Greeting | Envelope<{ stuck?: boolean }>[]) => {
        if (!Array.isArray(message)) return message.error ? reject(new Error(message.error)) : resolve();
        for (const [id, part] of message) {
          if (part.stuck) this.#kill();
          this.#peers.get(id)?.receive(part as never);
        }
      });
    });
    this.#ready.catch(() => {});
    this.#updateReference();
  }

  open<In, Out>(peer: ChannelListener<In>): Channel<Out> {
    const id = ++this.#lastId;
    const send = (message: unknown): void => {
      if (this.#peers.has(id)) this.#post(id, message);
    };
    this.#peers.set(id, peer);
    return {
      ready: this.#ready,
      send,
      setBusy: (busy) => {
        if (busy) this.#busy.add(id);
        else this.#busy.delete(id);
        this.#updateReference();
      },
      close: async () => {
        send({ type: 'dispose' });
        this.#peers.delete(id);
        this.#busy.delete(id);
        if (this.#peers.size > 0) return this.#updateReference();
        this.#kill();
        await this.#exited;
      },
    };
  }

  #kill(): void {
    this.ending = true;
    this.#child.kill('SIGKILL');
    this.#updateReference();
  }

  #updateReference(): void {
    const method = this.#busy.size > 0 || this.ending ? 'ref' : 'unref';
    this.#child[method]();
    this.#child.channel?.[method]();
  }
}

export function openChannel<In, Out>(kind: ProcessKind, dedicated: boolean, peer: ChannelListener<In>): Channel<Out> {
  let sandbox = dedicated ? undefined : shared.get(kind);
  if (!sandbox || sandbox.ending) sandbox = new SandboxProcess(kind);
  if (!dedicated) shared.set(kind, sandbox);
  return sandbox.open(peer);
}
