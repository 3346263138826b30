// Sandbox processes end with their last REPL, and Python's take ten times as long to start as a REPL does in them. An
// agent framework makes one REPL after another, so an empty one keeps the processes for a while in between.
import { createRepl, tool, type Repl } from '../../index.js';

const IDLE_MS = 30_000;
/** A REPL has a shadow, and so keeps the shadows' process, only if one of its tools may run early. */
const TOOLS = { nothing: tool({ effect: 'pure', execute() {} }) };

export class Keeper {
  #repl: Promise<Repl | undefined> | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** Call it before the last Python REPL is disposed. If it cannot keep the processes, the next REPL starts its own. */
  keep(): void {
    this.#repl ??= createRepl({ language: 'python', tools: TOOLS }).catch(() => undefined);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.release(), IDLE_MS).unref();
  }

  release(): void {
    clearTimeout(this.#timer);
    void this.#repl?.then((repl) => repl?.dispose());
    this.#repl = undefined;
  }
}
