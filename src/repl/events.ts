import type { Account } from '../calls/account.js';
import { warnIfRejected, warnOfThrow } from '../common/awaitable.js';
import { check, ofType, oneOf } from '../common/check.js';
import type { CallEvent, ReplEvents } from '../types.js';

type Listener = (event: never) => unknown;

/** A REPL's listeners. One that throws or rejects cannot disturb a run: its error becomes a process warning. */
export class Events {
  readonly #listeners: Record<keyof ReplEvents, Set<Listener>> = {
    output: new Set(),
    call: new Set(),
    progress: new Set(),
    cell: new Set(),
    report: new Set(),
    tools: new Set(),
    disposed: new Set(),
  };

  on<Name extends keyof ReplEvents>(name: Name, listener: (event: ReplEvents[Name]) => void): () => void {
    check('The name of an event', name, oneOf(Object.keys(this.#listeners)));
    check('A listener', listener, ofType('function'));
    this.#listeners[name].add(listener);
    return () => void this.#listeners[name].delete(listener);
  }

  /** Listeners run in the async context of the `account` that the event belongs to. */
  emit<Name extends keyof ReplEvents>(name: Name, event: ReplEvents[Name], account?: Account): void {
    for (const listener of this.#listeners[name]) {
      try {
        const hear = (): unknown => listener(event as never);
        warnIfRejected(account ? account.within(hear) : hear(), `A '${name}' listener`);
      } catch (error) {
        warnOfThrow(error, `A '${name}' listener`);
      }
    }
    if (name === 'call' && (event as CallEvent).type === 'progress') this.emit('progress', event as CallEvent, account);
  }
}
