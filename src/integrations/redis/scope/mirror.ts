import { randomUUID } from 'node:crypto';
import { LocalScope } from '../../../changes/local-scope.js';
import type { Relay } from '../../../changes/relay.js';
import type { Change, Fence } from '../../../changes/scope.js';
import type { Cursor, LogReply, StoredWrite } from './log-script.js';

interface LoggedWrite extends Pick<Change, 'resources' | 'cause'> {
  id: string;
}

/** Plays the other hosts' writes into this process, as one more REPL of the scope. */
export class Mirror {
  cursor: Cursor | undefined;
  /** What the ids of this host's writes begin with. Its REPLs have heard of those already. */
  readonly #own = `${randomUUID()}:`;
  readonly #scope: LocalScope;
  readonly #fences = new Map<string, Fence>();
  #blackout: Fence | undefined;
  #writeCount = 0;

  constructor(relay: Relay) {
    this.#scope = new LocalScope({ ties: new Set([relay]), places: [], serves: new Set() }, () => {});
  }

  /** One of this host's changes, as the other mirrors will read it. */
  encode({ resources, cause: { kind, name, call } }: Change): StoredWrite {
    const id = this.#own + ++this.#writeCount;
    return { id, text: JSON.stringify({ id, resources, cause: { kind, name, call } } satisfies LoggedWrite) };
  }

  /** Nothing is known of the other hosts, so anything may be changing. This lasts until a whole reply is played. */
  blackOut(): void {
    this.#blackout ??= this.#scope.fence({ resources: undefined, cause: { kind: 'unreachable' } });
  }

  play({ cursor, afresh, lines = [], opensInMs }: LogReply): void {
    this.cursor = cursor;
    if (afresh || opensInMs) this.blackOut();
    if (afresh) this.#liftAll();
    for (const line of lines) {
      const { id, ...change } = JSON.parse(line.slice(1)) as LoggedWrite;
      if (id.startsWith(this.#own)) continue;
      // An end is a change too: the write may have gone on after its lease ran out, or be an `invalidate`.
      const earlier = this.#fences.get(id);
      if (line.startsWith('+')) this.#fences.set(id, this.#scope.fence(change));
      else {
        this.#fences.delete(id);
        this.#scope.announce(change);
      }
      earlier?.lift();
    }
    if (!opensInMs) this.#endBlackout();
  }

  /** Nobody is watching any more. */
  clear(): void {
    this.cursor = undefined;
    this.#liftAll();
    this.#endBlackout();
  }

  #liftAll(): void {
    for (const fence of this.#fences.values()) fence.lift();
    this.#fences.clear();
  }

  #endBlackout(): void {
    const blackout = this.#blackout;
    this.#blackout = undefined;
    blackout?.lift();
  }
}
