import { AsyncResource } from 'node:async_hooks';
import type { ChildProcess } from 'node:child_process';
import { createOutbox } from '../../../sandbox/process/outbox.js';
import type { Envelope, Greeting } from '../../../sandbox/process/protocol.js';
import { fromWire, toWire } from '../../../sandbox/process/wire.js';
import { sandboxEnvironment, spawnSandbox } from './spawn.js';

/** Which process to talk to: the path of its main module, and whether other REPLs may share it. */
export interface ProcessChoice {
  main: string;
  dedicated: boolean;
  /** How long a shared process waits for another REPL, if this one is its last. */
  warmMs: number;
}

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
  /** Asks whether the process still answers, and kills it if not. Resolves with whether it does. */
  probe(): Promise<boolean>;
  /** While much that was sent has yet to leave the host, the promise of its leaving. */
  backlog(): Promise<void> | undefined;
  /** If the process ends with this channel, resolves once it has exited. */
  close(): Promise<void>;
}

/** How long a process may take to show that it is alive. */
const PROBE_MS = 3000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** REPLs that know nothing of each other share these, which makes a REPL cheap. */
const shared = new Map<string, SandboxProcess>();
/** A process is started in this context, so that it does not keep alive that of whoever first needed it. */
const neutral = new AsyncResource('sptc.process');

class SandboxProcess {
  readonly #child: ChildProcess;
  readonly #peers = new Map<number, ChannelListener<never>>();
  readonly #busy = new Set<number>();
  readonly #ready: Promise<void>;
  readonly #exited: Promise<void>;
  readonly #post = createOutbox((batch) => this.#write(batch));
  #backlog: Promise<void> | undefined;
  #probe: { answered: Promise<boolean>; answer(alive: boolean): void } | undefined;
  /** Set while it has no REPL, and waits for one. */
  #idle: NodeJS.Timeout | undefined;
  /** It has said that it can work. No other is worth keeping. */
  #greeted = false;
  #lastId = 0;
  ending = false;

  constructor(main: string, env: Record<string, string>) {
    let fail!: (error: Error) => void;
    this.#child = spawnSandbox(main, env, (error) => fail(error));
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
      fail = reject;
      void this.#exited.then(resolve);
      this.#child.on('message', (sent) => {
        const message = fromWire<Greeting | Envelope<{ stuck?: boolean }>[]>(sent);
        this.#probe?.answer(true);
        if (!Array.isArray(message)) {
          this.#greeted = !message.error;
          return this.#greeted ? resolve() : reject(new Error(message.error));
        }
        for (const [id, part] of message) {
          if (part.stuck) this.#kill();
          this.#peers.get(id)?.receive(part as never);
        }
      });
    });
    this.#ready.catch(() => {});
    this.#updateReference();
  }

  open<In, Out>(peer: ChannelListener<In>, warmMs: number): Channel<Out> {
    clearTimeout(this.#idle);
    const id = ++this.#lastId;
    const send = (message: unknown): void => {
      if (this.#peers.has(id)) this.#post(id, message);
    };
    this.#peers.set(id, peer);
    return {
      ready: this.#ready,
      send,
      probe: () => this.#ask(),
      backlog: () => this.#backlog,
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
        if (warmMs > 0 && this.#greeted && !this.ending) return this.#keepWarm(warmMs);
        this.#kill();
        await this.#exited;
      },
    };
  }

  #keepWarm(ms: number): void {
    clearTimeout(this.#idle);
    if (ms <= LONGEST_TIMER_MS) this.#idle = neutral.runInAsyncScope(() => setTimeout(() => this.#kill(), ms).unref());
    this.#updateReference();
  }

  #write(batch: Envelope<unknown>[]): void {
    if (!this.#child.connected) return;
    let backlog: Promise<void> | undefined;
    let written: (() => void) | undefined;
    // A failed send means that the process has died, which `close` reports.
    const flowing = this.#child.send(toWire(batch), () => {
      if (this.#backlog === backlog) this.#backlog = undefined;
      written?.();
    });
    if (!flowing) this.#backlog = backlog = new Promise((resolve) => (written = resolve));
  }

  /** A process answers an empty batch with another, and any message will do as a sign of life. */
  #ask(): Promise<boolean> {
    if (this.#probe) return this.#probe.answered;
    let answer!: (alive: boolean) => void;
    // If the host itself was stalled, the answer is waiting to be read when the timer fires.
    const timer = setTimeout(() => setImmediate(answer, false), PROBE_MS).unref();
    const answered = new Promise<boolean>((resolve) => (answer = resolve)).then((alive) => {
      clearTimeout(timer);
      this.#probe = undefined;
      if (!alive) this.#kill();
      return alive;
    });
    this.#probe = { answered, answer };
    this.#write([]);
    return answered;
  }

  #kill(): void {
    this.ending = true;
    this.#child.kill('SIGKILL');
    this.#updateReference();
  }

  #updateReference(): void {
    const method = this.#busy.size > 0 || this.ending ? 'ref' : 'unref';
    this.#child[method]();
    // Under Bun the channel has no such methods, and follows its process.
    this.#child.channel?.[method]?.();
  }
}

/** Throws if no process can be started. */
export function openChannel<In, Out>(choice: ProcessChoice, peer: ChannelListener<In>): Channel<Out> {
  const { main, dedicated, warmMs } = choice;
  const env = sandboxEnvironment();
  // A process that was started in another time zone, say, would not do.
  const key = JSON.stringify([main, env]);
  let sandbox = dedicated ? undefined : shared.get(key);
  if (!sandbox || sandbox.ending) sandbox = neutral.runInAsyncScope(() => new SandboxProcess(main, env));
  if (!dedicated) shared.set(key, sandbox);
  return sandbox.open(peer, dedicated ? 0 : warmMs);
}
