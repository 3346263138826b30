// Sorts Chat Completions fragments into calls. OpenAI gives each call an index, and its id and name once. Compatible
// servers omit, repeat or change any of the three, so no single field can be trusted. A fragment is taken to continue
// the call that its id or index points at, unless it repeats a finished call or shows that another one begins.
import { isDeepStrictEqual } from 'node:util';
import { type ToolCalls, parseArguments, type ToolCall } from '../tool-calls.js';
import type { ChatToolCall } from '../wire-types.js';

export interface Fragment {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | object | null } | null;
  /** A custom tool's call has this in place of `function`, and its input is plain text. */
  custom?: { name?: string | null; input?: string | null } | null;
  /** Gemini's compatible endpoint keeps its thought signature here. */
  extra_content?: unknown;
}

/** A fragment with one spelling for each thing that is absent. */
interface Piece {
  index: number | undefined;
  id: string;
  name: string;
  text: string;
  freeform: boolean;
}

/** What a call's first fragments said. `text` holds its arguments until a name comes and `call` can start. */
interface Slot extends Piece {
  call?: ToolCall;
  extra?: unknown;
  /** Its header came again after it ended: either an echo, or the next call's. More arguments will tell. */
  echoed?: boolean;
}

function toPiece({ index, id, function: given, custom }: Fragment): Piece {
  const input = given?.arguments || custom?.input || '';
  const text = typeof input === 'string' ? input : JSON.stringify(input);
  return {
    index: index ?? undefined,
    id: id ?? '',
    name: given?.name || custom?.name || '',
    text,
    freeform: Boolean(custom?.name),
  };
}

function wholeArguments(text: string): Record<string, unknown> | undefined {
  return /^\s*\{/.test(text) && text.trimEnd().endsWith('}') ? parseArguments(text) : undefined;
}

function begins({ index, id, name, text }: Piece, slot: Slot): boolean {
  const { call } = slot;
  if (!call) return false;
  const newId = id !== '' && id !== slot.id;
  const opens = /^\s*\{/.test(text);
  if (!name) return call.state === 'ended' && opens && (newId || slot.echoed === true);
  if (name !== call.name || (index ?? slot.index) !== (slot.index ?? index)) return true;
  if (call.state === 'ended') return newId || opens;
  // An unfinished call goes on under a changed id, unless this is a bare header or is a call all by itself.
  return newId && (!text || (call.text !== '' && Object.keys(wholeArguments(text) ?? {}).length > 0));
}

export class ChatCalls {
  readonly #slots: Slot[] = [];
  readonly #byIndex = new Map<number, Slot>();
  readonly #byId = new Map<string, Slot>();

  constructor(private readonly calls: ToolCalls) {}

  /** Takes the fragments of one chunk. */
  push(fragments: Fragment[]): void {
    // Equal calls that begin in the same chunk are not repeats of each other.
    const earlier = this.#slots.length;
    for (const fragment of fragments) {
      const piece = toPiece(fragment);
      if (!piece.id && !piece.name && !piece.text && !fragment.extra_content) continue;
      const repeated = this.#repeated(piece, earlier);
      const slot = repeated ?? this.#slotFor(piece);
      slot.extra ??= fragment.extra_content;
      if (!repeated) this.#write(slot, piece);
    }
  }

  /** Ends the calls and gives them as the assistant message has them. */
  finish(complete: boolean): ChatToolCall[] {
    const ended = this.#slots.map((slot) => ({ call: slot.call ?? this.#start(slot), extra: slot.extra }));
    if (complete) for (const { call } of ended) call.close();
    return ended.map(({ call, extra }) => ({
      id: call.id,
      ...(call.freeform
        ? { type: 'custom', custom: { name: call.name, input: call.text } }
        : { type: 'function', function: { name: call.name, arguments: call.json } }),
      ...(extra ? { extra_content: extra } : {}),
    }));
  }

  #repeated({ index, id, name, text }: Piece, earlier: number): Slot | undefined {
    const input = wholeArguments(text);
    if (!input) return undefined;
    const newIndex = index !== undefined && !this.#byIndex.has(index);
    return this.#slots
      .slice(0, earlier)
      .find(
        (slot) =>
          (id ? slot.id === id && !(newIndex && slot.index !== undefined) : slot.index === index) &&
          (!name || slot.name === name) &&
          isDeepStrictEqual(slot.call?.input, input),
      );
  }

  #slotFor(piece: Piece): Slot {
    const { index, id } = piece;
    const sameId = this.#byId.get(id);
    const sameIndex = index === undefined ? undefined : this.#byIndex.get(index);
    const known =
      index === undefined ? (sameId ?? this.#slots.at(-1)) : sameId?.index === index ? sameId : (sameIndex ?? sameId);
    if (known && !begins(piece, known)) return known;
    const slot = { ...piece, name: piece.name || (known?.name ?? ''), text: '' };
    this.#slots.push(slot);
    if (index !== undefined) this.#byIndex.set(index, slot);
    if (id) this.#byId.set(id, slot);
    return slot;
  }

  #write(slot: Slot, { id, name, text, freeform }: Piece): void {
    if (slot.call) {
      slot.echoed ||= slot.call.state === 'ended' && name !== '';
      return slot.call.write(text);
    }
    slot.id ||= id;
    slot.name ||= name;
    slot.freeform ||= freeform;
    slot.text += text;
    if (slot.name) this.#start(slot);
  }

  #start(slot: Slot): ToolCall {
    slot.call = this.calls.start(slot.id, slot.name, slot.freeform);
    slot.call.write(slot.text);
    return slot.call;
  }
}
