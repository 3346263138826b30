import type { Reply } from './protocol.js';

/** One cell's output. Text within the limit goes out at once; past it, only the tail is kept. */
export class Printing {
  readonly #limit: number;
  readonly #send: (text: string) => void;
  #chars = 0;
  #tail = '';

  constructor(limit: number, send: (text: string) => void) {
    this.#limit = limit;
    this.#send = send;
  }

  get overflow(): Reply['overflow'] {
    return this.#chars > this.#limit ? { chars: this.#chars - this.#limit, tail: this.#tail } : undefined;
  }

  write(text: string): void {
    const room = Math.max(0, this.#limit - this.#chars);
    this.#chars += text.length;
    if (room > 0 && text) this.#send(text.slice(0, room));
    this.#tail += text.slice(room);
    if (this.#tail.length > 2 * this.#limit) this.#tail = this.#tail.slice(-this.#limit);
  }
}
