import type { CopyProgress } from '../../../process/state.js';

const PART_CHARS = 256 * 1024;

export interface Text {
  id: number;
  value: string;
  sent: number;
  fork: Fork;
}

/** Tells texts apart by their character at `index`. The root tells them apart by their length. */
class Fork {
  readonly children = new Map<number, Fork | Text>();
  readonly index: number;
  readonly parent: [fork: Fork, key: number] | undefined;

  constructor(index: number, parent?: [Fork, number]) {
    this.index = index;
    this.parent = parent;
  }

  keyOf(value: string): number {
    return this.parent ? value.charCodeAt(this.index) : value.length;
  }
}

/**
 * The long strings that the host holds. One is sent once, in parts, however many copies refer to it. V8 hashes a long
 * string by its length alone, so a Map would compare each with all the others. A tree of forks needs one comparison.
 */
export class Texts {
  /** The length of the texts that the copy in progress refers to. */
  usedChars = 0;
  readonly #root = new Fork(0);
  readonly #known = new Set<Text>();
  #checkpointed = new Set<Text>();
  #used = new Set<Text>();
  #dropped: number[] = [];
  #lastId = 0;

  /** Starts a new copy, and forgets what neither the last copy nor the last checkpoint needs. */
  begin(): void {
    for (const text of this.#known) if (!this.#used.has(text) && !this.#checkpointed.has(text)) this.#drop(text);
    this.#used = new Set();
    this.usedChars = 0;
  }

  use(value: string): Text {
    const text = this.#find(value);
    if (!this.#used.has(text)) this.usedChars += value.length;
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

  /** Forgets the texts of a copy that will not be finished. */
  abandon(): void {
    this.#used = new Set();
    this.begin();
  }

  #find(value: string): Text {
    let fork = this.#root;
    let found = fork.children.get(value.length);
    while (found instanceof Fork) found = (fork = found).children.get(fork.keyOf(value));
    if (found?.value === value) return found;
    if (found) {
      let index = 0;
      while (value.charCodeAt(index) === found.value.charCodeAt(index)) index++;
      const key = fork.keyOf(value);
      found.fork = new Fork(index, [fork, key]);
      fork.children.set(key, found.fork);
      fork = found.fork;
      fork.children.set(fork.keyOf(found.value), found);
    }
    const text = { id: ++this.#lastId, value, sent: 0, fork };
    fork.children.set(fork.keyOf(value), text);
    this.#known.add(text);
    return text;
  }

  #drop(text: Text): void {
    this.#known.delete(text);
    this.#dropped.push(text.id);
    text.fork.children.delete(text.fork.keyOf(text.value));
    for (let { fork } = text; fork.parent && fork.children.size === 0; fork = fork.parent[0])
      fork.parent[0].children.delete(fork.parent[1]);
  }
}
