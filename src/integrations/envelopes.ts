// A line that is too long, or is not JSON, may still be the answer that a call waits for, as when a host writes NaN.
// This finds whose it was, in constant memory, by keeping only the outermost level of each message:
//
//   {"result": {"id": 7, "mean": NaN}, "id": 3}   ->   {"result": , "id": 3   ->   { id: 3, isRequest: false }

export interface Envelope {
  id: number | string;
  isRequest: boolean;
}

const [QUOTE, BACKSLASH, OPEN, CLOSE, OPEN_LIST, CLOSE_LIST] = Buffer.from('"\\{}[]');
/** Enough of a string for any key or id. */
const MAX_STRING_BYTES = 200;
const MAX_OUTLINE_BYTES = 4000;
const MAX_MESSAGES = 10_000;
const ID = /[{,]\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,|$)/;
const REQUEST = /[{,]\s*(?:"method"\s*:\s*"|"params"\s*:)/;

/** Is given the parts of one line. */
export class Skimmer {
  readonly #found: Envelope[] = [];
  #outline: number[] = [];
  #depth = 0;
  /** Inside a string, how many of its bytes have passed. */
  #inString: number | undefined;
  #escaped = false;

  write(part: Uint8Array): void {
    for (let at = 0; at < part.length; at++) {
      const byte = part[at]!;
      if (this.#inString !== undefined) this.#stringByte(byte, this.#inString);
      // Outside a message there are only the brackets of a batch, or text that a host printed by mistake.
      else if (this.#depth > 0 || byte === OPEN) this.#plainByte(byte);
    }
  }

  /** The messages of the line that have an id. */
  end(): Envelope[] {
    this.#endMessage();
    return this.#found;
  }

  #stringByte(byte: number, count: number): void {
    const closes = byte === QUOTE && !this.#escaped;
    this.#escaped = byte === BACKSLASH && !this.#escaped;
    this.#inString = closes ? undefined : count + 1;
    if (closes || (count < MAX_STRING_BYTES && byte !== QUOTE)) this.#keep(byte);
  }

  #plainByte(byte: number): void {
    if (byte === CLOSE || byte === CLOSE_LIST) return --this.#depth === 0 ? this.#endMessage() : undefined;
    if (byte === OPEN || byte === OPEN_LIST) this.#depth++;
    if (byte === QUOTE) this.#inString = 0;
    this.#keep(byte);
  }

  #keep(byte: number): void {
    if (this.#depth === 1 && this.#outline.length < MAX_OUTLINE_BYTES) this.#outline.push(byte);
  }

  #endMessage(): void {
    const outline = Buffer.from(this.#outline).toString();
    const id = ID.exec(outline)?.[1];
    this.#outline = [];
    if (id === undefined || this.#found.length >= MAX_MESSAGES) return;
    this.#found.push({ id: id.startsWith('"') ? id.slice(1, -1) : Number(id), isRequest: REQUEST.test(outline) });
  }
}

/** For `readLines`. It tells `onLine` whose messages each line that was too long held. */
export function skimLines(onLine: (envelopes: Envelope[]) => void): (part: Uint8Array, isLast: boolean) => void {
  let skimmer = new Skimmer();
  return (part, isLast) => {
    skimmer.write(part);
    if (!isLast) return;
    onLine(skimmer.end());
    skimmer = new Skimmer();
  };
}
