import { check, ofType, oneOf } from '../common/check.js';
import type { ReplEvents } from '../types.js';

type Listener = (event: never) => void;

/** A REPL's listeners. One that throws cannot disturb a run: its error becomes a process warning. */
export class Events {
  readonly #listeners: Record<keyof ReplEvents, Set<Listener>> = {
    output: new Set(),
    call: new Set(),
    cell: new Set(),
    disposed: new Set(),
  };

  on<Name extends keyof ReplEvents>(name: Name, listener: (event: ReplEvents[Name]) => void): () => void {
    check('The name of an event', name, oneOf(Object.keys(this.#listeners)));
    check('A listener', listener, ofType('function'));
    this.#listeners[name].add(listener);
    return () => void this.#listeners[name].delete(listener);
  }

  emit<Name extends keyof ReplEvents>(name: Name, event: ReplEvents[Name]): void {
    for (const listener of this.#listeners[name]) {
      try {
        listener(event as never);
      } catch (error) {
        process.emitWarning(`A '${name}' listener threw: ${error instanceof Error ? error.stack : String(error)}`);
      }
    }
  }
}
