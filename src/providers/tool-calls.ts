// One accumulator per call, shared by every format. A format only works out which call a fragment belongs to.
import { randomUUID } from 'node:crypto';
import { JSONParser } from '@streamparser/json';
import type { CancelReason, ContentEvent } from './types.js';

export type Emit = (event: ContentEvent) => void;

/** The arguments that `text` spells, if it is a whole JSON object. Some servers write `null` for none. */
export function parseArguments(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text) ?? {};
    return typeof value === 'object' && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export class ToolCall {
  state: 'open' | 'ended' | 'cancelled' = 'open';
  /** The input as written so far. */
  text = '';
  /** The input, while the call stands as ended. */
  input: unknown;
  discarded = false;
  /** Only tells when the text is complete or wrong. `JSON.parse` then reads the value, once. */
  readonly #parser = new JSONParser();
  /** The call ended on the provider's word alone: empty and free-form inputs do not show where they end. */
  #unproven = false;

  constructor(
    readonly id: string,
    readonly name: string,
    readonly freeform: boolean,
    private readonly emit: Emit,
  ) {
    this.#parser.onValue = () => {};
    emit({ type: 'call-start', id, name, freeform });
  }

  /** The arguments to send back. Servers refuse a history that holds broken JSON. */
  get json(): string {
    if (this.state !== 'ended') return '{}';
    return this.text.trimStart().startsWith('{') ? this.text : JSON.stringify(this.input);
  }

  write(delta: string): void {
    if (!delta || this.state === 'cancelled') return;
    if (this.state === 'ended') {
      if (delta.trim()) this.cancel('invalid-json');
      return;
    }
    this.text += delta;
    this.emit({ type: 'call-delta', id: this.id, name: this.name, delta });
    if (this.freeform) return;
    try {
      this.#parser.write(delta);
    } catch {
      return this.cancel('invalid-json');
    }
    if (this.#parser.isEnded) this.#parse('invalid-json');
  }

  /** Reports more of a string that the provider has already decoded. */
  writeAt(path: readonly (string | number)[], delta: string): void {
    if (delta && this.state === 'open') this.emit({ type: 'call-delta', id: this.id, name: this.name, delta, path });
  }

  end(input: unknown): void {
    if (this.state !== 'open') return;
    try {
      // A copy, so that a tool which changes its input does not change the message too.
      this.input = structuredClone(input);
    } catch {
      // Nested too deeply to copy, and so to pass to a tool or to send back.
      return this.cancel('invalid-json');
    }
    this.state = 'ended';
    this.emit({ type: 'call-end', id: this.id, name: this.name, input });
  }

  /** The provider says that no more input follows. Some then state the `whole` of it, which may be all that they send. */
  close(whole?: string): void {
    if (whole?.startsWith(this.text)) this.write(whole.slice(this.text.length));
    else if (whole && this.state === 'open') this.text = whole;
    if (this.state !== 'open') return;
    this.#unproven = this.freeform || !this.text.trim();
    if (this.#unproven) this.end(this.freeform ? this.text : {});
    else this.#parse('cut-off');
  }

  /** The message stopped short at this call, which stands only if its input is known to be whole. */
  cutOff(): void {
    if (this.state === 'open' || this.#unproven) this.cancel('cut-off');
  }

  cancel(reason: CancelReason): void {
    if (this.state === 'cancelled') return;
    this.state = 'cancelled';
    this.input = undefined;
    this.emit({ type: 'call-cancelled', id: this.id, name: this.name, reason });
  }

  /** The provider takes the call back, whatever had become of it. */
  discard(): void {
    if (this.discarded) return;
    this.discarded = true;
    this.state = 'cancelled';
    this.input = undefined;
    this.emit({ type: 'call-cancelled', id: this.id, name: this.name, reason: 'discarded' });
  }

  #parse(failure: CancelReason): void {
    const input = parseArguments(this.text);
    if (input) this.end(input);
    else this.cancel(failure);
  }
}

/** The calls of one message. */
export class ToolCalls {
  readonly #byId = new Map<string, ToolCall>();

  constructor(private readonly emit: Emit) {}

  /** Opens a call, and makes up its id if it has none or one that is taken. */
  start(given: string | null | undefined, name: string | null | undefined, freeform = false): ToolCall {
    const id = given && !this.#byId.has(given) ? given : `call_${randomUUID().replaceAll('-', '')}`;
    const call = new ToolCall(id, name ?? '', freeform, this.emit);
    this.#byId.set(id, call);
    return call;
  }

  get(id: string): ToolCall {
    return this.#byId.get(id)!;
  }

  get all(): ToolCall[] {
    return [...this.#byId.values()].filter(({ discarded }) => !discarded);
  }

  get open(): ToolCall[] {
    return this.all.filter(({ state }) => state === 'open');
  }
}
