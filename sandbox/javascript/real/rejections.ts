// Which failures a cell has left unhandled. isolated-vm reports a *stray* rejection when an entry ends with no handler
// for it, as a copy of its error, and the guest reports the errors that the program handles (guest/real/handlers.ts).
// A call's failure is followed by the call's number, since many may have the same text. Any other error has only its
// message and the place where it was made.
import type { Failure } from '../../process/protocol.js';

const MAX_NOTES = 10;
const MAX_NOTE_CHARS = 300;
/** What isolated-vm says in place of a thrown object that has no message. */
const NO_MESSAGE = /^An object was thrown from supplied code/;

/** Where an error was made. The copy that isolated-vm reports has more frames, from its boundary on. */
function framesOf(stack: string | undefined): string | undefined {
  return /(\n\s+at (?!\(<isolated-vm boundary>).*)+/.exec(stack ?? '')?.[0];
}

function clip(text: string): string {
  return text.length > MAX_NOTE_CHARS ? `${text.slice(0, MAX_NOTE_CHARS).toWellFormed()}…` : text;
}

/** Says each thing once, with how often it happened. */
function summarize(notes: string[]): string[] {
  const counts = new Map<string, number>();
  for (const note of notes) counts.set(note, (counts.get(note) ?? 0) + 1);
  const lines = Array.from(counts, ([note, count]) => (count > 1 ? `${note} (${count} times)` : note));
  const more = lines.length - MAX_NOTES;
  return more > 0 ? [...lines.slice(0, MAX_NOTES), `There were ${more} more such failures.`] : lines;
}

export class Rejections {
  /** In the order in which they happened, each under its call's number, or under its place in `#others`. */
  readonly #strays = new Map<number | object, Failure>();
  /** The strays that are not known to be a call's, by message and then by frames. */
  readonly #others = new Map<string | undefined, Map<string | undefined, object>>();
  /** The failed writes whose errors the program has not been shown, as notes. */
  readonly #unseenWrites = new Map<number, string>();

  writeFailed(call: number, { toolName, name, message }: Failure, line: number | undefined): void {
    const place = line === undefined ? '' : ` on line ${line}`;
    this.#unseenWrites.set(
      call,
      `A call to ${toolName}${place} failed, and the cell never saw it: ${clip(`${name}: ${message}`)}`,
    );
  }

  strayCall(call: number, failure: Failure): void {
    this.#strays.set(call, failure);
  }

  strayError(failure: Failure, stack: string): void {
    const message = NO_MESSAGE.test(failure.message) ? undefined : failure.message;
    const frames = this.#others.get(message) ?? new Map<string | undefined, object>();
    const key = frames.get(framesOf(stack)) ?? {};
    this.#others.set(message, frames.set(framesOf(stack), key));
    this.#strays.set(key, { ...failure, message: message ?? 'an object that is not an Error' });
  }

  callHandled(call: number, shown: boolean): void {
    this.#strays.delete(call);
    if (shown) this.#unseenWrites.delete(call);
  }

  handled(message: string | undefined, stack: string | undefined): void {
    const frames = this.#others.get(message);
    const frame = framesOf(stack);
    for (const key of frame === undefined ? (frames?.values() ?? []) : [frames?.get(frame)])
      if (key) this.#strays.delete(key);
  }

  /** A cell that is stopped has had no chance to handle anything. Its failed writes are still reported. */
  forgetStrays(): void {
    this.#strays.clear();
  }

  /** Takes the first stray, which is to be the cell's error. */
  takeFirst(): Failure | undefined {
    for (const [key, failure] of this.#strays) {
      this.callHandled(key as number, true);
      return failure;
    }
    return undefined;
  }

  /** All that is left to tell. */
  notes(): string[] {
    const strays = [...this.#strays].filter(([key]) => !this.#unseenWrites.has(key as number));
    return summarize([...this.#unseenWrites.values(), ...strays.map(([, { message }]) => unhandled(clip(message)))]);
  }
}

export function unhandled(message: string): string {
  return `Unhandled promise rejection: ${message}`;
}
