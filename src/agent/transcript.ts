// What one agent's model has been told, and has said. When that outgrows the model's window it is cut, with notes. The
// REPL still has every variable, so the model can print again what it needs. A cut is permanent, which keeps the start
// of the prompt the same from turn to turn for a server's prefix cache.
import type { Image } from '../providers/images.js';
import { imageParts, type Message, sizeOf } from './messages.js';
import { cutNote, IMAGES_CUT, IMAGES_REFUSED, NO_REPLY, turnsCut } from './prompt.js';

/** One reply, and what the model was told in return. */
export interface Round {
  reply: string;
  outputs: string[];
  images: Image[];
  /** Instructions, which are short and never cut. */
  notes: string[];
}

interface KeptRound extends Round {
  /** How many characters of each text the model is shown. */
  replyChars: number;
  outputChars: number;
}

/** No text is cut to less than this, which is enough to show what it was. */
const LEAST_CHARS = 200;

/** An even number, since a text is cut to two equal ends. */
const half = (chars: number): number => Math.max(LEAST_CHARS, 2 * Math.floor(chars / 4));

/** Keeps both ends, since an error comes last. */
function cut(text: string, chars: number): string {
  const note = cutNote(text.length - chars);
  if (text.length <= chars + note.length) return text;
  return text.slice(0, chars / 2) + note + text.slice(-chars / 2);
}

function messagesOf({ reply, outputs, images, notes, replyChars, outputChars }: KeptRound): Message[] {
  const text = [...outputs.map((output) => cut(output, outputChars)), ...notes].join('\n\n');
  return [
    // Most servers refuse an empty message.
    { role: 'assistant', content: cut(reply.trim() ? reply : NO_REPLY, replyChars) },
    { role: 'user', content: images.length > 0 ? [{ type: 'text', text }, ...imageParts(images)] : text },
  ];
}

const sizeOfRounds = (rounds: KeptRound[]): number => sizeOf(rounds.flatMap(messagesOf));

function dropImages(round: Round, note: string): void {
  if (round.images.length > 0) round.notes.push(note);
  round.images = [];
}

export class Transcript {
  readonly #rounds: KeptRound[] = [];
  #roundsDropped = 0;

  constructor(
    private readonly systemPrompt: string,
    private readonly question: string,
  ) {}

  add(round: Round): void {
    this.#rounds.push({ ...round, replyChars: Infinity, outputChars: Infinity });
  }

  /** The roles always alternate, as many chat templates demand. `closing` is added to the last message. */
  messages(closing: string[] = []): Message[] {
    const latest = this.#rounds.at(-1);
    const rounds = latest ? this.#rounds.with(-1, { ...latest, notes: [...latest.notes, ...closing] }) : [];
    const dropped = this.#roundsDropped > 0 ? [turnsCut(this.#roundsDropped)] : [];
    return [
      { role: 'system', content: this.systemPrompt },
      { role: 'user', content: [this.question, ...dropped, ...(latest ? [] : closing)].join('\n\n') },
      ...rounds.flatMap(messagesOf),
    ];
  }

  /** Drops all but the last images, since a server may take only a few, or else those. Returns false if there are none. */
  dropRefusedImages(): boolean {
    const rounds = this.#rounds.filter(({ images }) => images.length > 0);
    for (const round of rounds.length > 1 ? rounds.slice(0, -1) : rounds) dropImages(round, IMAGES_REFUSED);
    return rounds.length > 0;
  }

  /** Makes the prompt shorter, by up to about half, at the least loss. Returns false if nothing is left to cut. */
  shrink(): boolean {
    const older = this.#rounds.slice(0, -1);
    if (this.#cutOutputs(older)) return true;
    if (sizeOfRounds(older) <= sizeOfRounds(this.#rounds.slice(-1)) && this.#halveLatest()) return true;
    this.#roundsDropped += this.#rounds.splice(0, Math.ceil(older.length / 2)).length;
    return older.length > 0;
  }

  /** Cuts outputs, oldest first, until half of the transcript is gone. */
  #cutOutputs(rounds: KeptRound[]): boolean {
    const wanted = sizeOfRounds(this.#rounds) / 2;
    let saved = 0;
    for (const round of rounds) {
      if (saved >= wanted) break;
      const before = sizeOfRounds([round]);
      round.outputChars = LEAST_CHARS;
      dropImages(round, IMAGES_CUT);
      saved += before - sizeOfRounds([round]);
    }
    return saved > 0;
  }

  /** Halves the longest texts of the latest round. When they can get no shorter, its images go, and then its middle outputs. */
  #halveLatest(): boolean {
    const round = this.#rounds.at(-1);
    if (!round) return false;
    const before = sizeOfRounds([round]);
    const shown = round.outputs.map(({ length }) => Math.min(length, round.outputChars));
    const longest = Math.max(Math.min(round.reply.length, round.replyChars), ...shown);
    round.outputChars = half(longest);
    round.replyChars = Math.min(round.replyChars, round.outputChars);
    if (sizeOfRounds([round]) >= before) dropImages(round, IMAGES_CUT);
    if (sizeOfRounds([round]) >= before && round.outputs.length > 1) {
      const joined = round.outputs.map((output) => cut(output, LEAST_CHARS)).join('\n\n');
      Object.assign(round, { outputs: [joined], outputChars: half(joined.length) });
    }
    return sizeOfRounds([round]) < before;
  }
}
