import { setMaxListeners } from 'node:events';

/** A cell, or a direct call. */
export interface Work {
  /** With `aborted`, it ends at once, having started nothing. */
  open(aborted: boolean): void;
  abort(): void;
}

/** Keeps a REPL's cells and direct calls until they end. They stop with their own signal, with the call that the REPL serves, and with the REPL. */
export class Supervisor {
  readonly #active = new Set<Work>();
  readonly #parentSignal: AbortSignal | undefined;
  readonly #onAbortAll: () => void;
  #closed = false;

  constructor(parentSignal: AbortSignal | undefined, onAbortAll: () => void) {
    this.#parentSignal = parentSignal;
    this.#onAbortAll = onAbortAll;
    // One call may have any number of children.
    if (parentSignal) setMaxListeners(0, parentSignal);
    parentSignal?.addEventListener('abort', this.#abortAll, { once: true });
  }

  checkOpen(): void {
    if (this.#closed) throw new Error('The REPL has been disposed.');
  }

  /** The work is opened only once it can be stopped, since opening it runs listeners, and one of them may stop it. */
  start<Started extends Work>(signal: AbortSignal | undefined, create: (onEnd: () => void) => Started): Started {
    const abort = (): void => work.abort();
    const work = create(() => {
      this.#active.delete(work);
      signal?.removeEventListener('abort', abort);
    });
    this.#active.add(work);
    signal?.addEventListener('abort', abort, { once: true });
    work.open(Boolean(signal?.aborted || this.#parentSignal?.aborted));
    return work;
  }

  close(): void {
    this.#closed = true;
    this.#parentSignal?.removeEventListener('abort', this.#abortAll);
    this.#abortAll();
  }

  readonly #abortAll = (): void => {
    for (const work of [...this.#active]) work.abort();
    this.#onAbortAll();
  };
}
