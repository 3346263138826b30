import type { CopyProgress } from '../../../process/state.js';

const PART_CHARS = 256 * 1024;

interface Text {
  id: number;
  value: string;
  sent: number;
}

/** The long strings that the host holds. One is sent once, in parts, however many copies refer to it. */
export class Texts {
  readonly #known = new Map<string, Text>();
  #checkpointed = new Set<Text>();
  #used = new Set<Text>();
  #dropped: number[] = [];
  #lastId = 0;

  /** Starts a new copy, and forgets what neither the last copy nor the last checkpoint needs. */
  begin(): void {
    for (const text of this.#known.values()) {
      if (this.#used.has(text) || this.#checkpointed.has(text)) continue;
      this.#known.delete(text.value);
      this.#dropped.push(text.id);
    }
    this.#used = new Set();
  }

  use(value: string): Text {
    let text = this.#known.get(value);
    if (!text) this.#known.set(value, (text = { id: ++this.#lastId, value, sent: 0 }));
    this.#used.add(text);
    return text;
  }

  /** Adds the next part of a text to `progress`, and returns its length. */
  send(text: Text, progress: CopyProgress): number {
    const part = text.value.slice(text.sent, text.sent + PART_CHARS);
    if (part) progress.textParts.push([text.id, part]);
    text.sent += part.length;
    return part.length;
  }

  takeDropped(): number[] {
    return this.#dropped.splice(0);
  }

  checkpoint(): void {
    const used = (this.#checkpointed = this.#used);
    this.begin();
    this.#used = used;
  }
}

export type { Text };
