import { isDeepStrictEqual } from 'node:util';
import type { Resources } from '../changes/resources.js';
import type { Change, Reader, Stamp } from '../changes/scope.js';
import { andThen, isThenable, type Awaitable } from '../common/awaitable.js';
import type { CallCause } from '../types.js';
import type { Execution } from './execution.js';
import type { Condition, Sponsor } from './family.js';
import { MISSES, miss, type Miss } from './miss.js';

/** A tool's `stamp` that takes longer than this counts as failed, so that no real call hangs on one. */
const STAMP_MS = 2000;

/** A copy of what a tool's `stamp` gave, or nothing if it failed. */
type Version = [value: unknown] | undefined;

function versionOf(execution: Execution, input: unknown): Awaitable<Version> {
  const keep = (value: unknown): Version => [structuredClone(value)];
  try {
    const value = execution.stamp(input);
    if (!isThenable(value)) return keep(value);
    return new Promise<Version>((resolve) => {
      const timer = setTimeout(resolve, STAMP_MS, undefined);
      void Promise.resolve(value)
        .then(keep)
        .then(resolve, () => resolve(undefined))
        .finally(() => clearTimeout(timer));
    });
  } catch {
    return undefined;
  }
}

/** A read that is made before the real program has asked for it: a launch, or a call in a child of one. */
export class EarlyRead implements Condition, Reader {
  readonly resources: Resources;
  readonly #execution: Execution;
  /** The input as it was before the tool could change it. */
  #input: unknown;
  #stamp: Stamp | undefined;
  #version: Version;
  #sponsor: Sponsor;
  /** `launch` while the read is its sponsor's own call, and `child` once it is held for a call above it. */
  #state: 'launch' | 'child' | 'released';
  /** Its place among its REPL's real calls, once the program has asked for it. */
  #order: number | undefined;

  constructor(execution: Execution, state: 'launch' | 'child') {
    this.#execution = execution;
    this.#sponsor = execution.family.sponsor!;
    this.#state = state;
    this.resources = execution.resources();
  }

  /** Takes the stamps, just before the tool is called. Gives a miss if the read must not start. */
  begin(): Awaitable<Miss | undefined> {
    const execution = this.#execution;
    return andThen(execution.host.scope.stamp(this), (stamp) => {
      this.#stamp = stamp;
      if (this.#state === 'released') return void stamp.release();
      if (stamp.blocker) return { reason: 'after-write', cause: stamp.blocker };
      if (!execution.target.tool.definition.stamp) return undefined;
      this.#input = copyOf(execution.call.input);
      return andThen(versionOf(execution, this.#input), (version) => {
        this.#version = version;
        return version ? undefined : MISSES.stamp;
      });
    });
  }

  asked(order: number): void {
    this.#order = order;
  }

  heldBy(sponsor: Sponsor): void {
    this.#sponsor = sponsor;
    this.#state = 'child';
  }

  ignores({ cause, origin, order }: Change): boolean {
    // A claimed call whose child has written is a real call.
    if (this.#execution.family.wrote) return true;
    // What has changed while a person decided shows in the tool's stamp, if it has one.
    if (cause.kind === 'approval' && this.#execution.target.tool.definition.stamp) return true;
    // The child has had its result, so that the time which passes in the child no longer matters.
    if (this.#state === 'child') return cause.kind === 'timer' || cause.kind === 'approval';
    // What the program does after asking for a read does not make that read stale.
    return origin === this.#execution.host.scope && this.#order !== undefined && this.#order < order!;
  }

  outdated(cause: CallCause): void {
    this.#sponsor.drop({ reason: 'stale', cause });
  }

  check(afterPerson: boolean): Awaitable<Miss | undefined> {
    return andThen(this.#stamp?.check(), (cause) => {
      if (cause) return { reason: 'stale', cause };
      if (!this.#version) return afterPerson ? miss('stale', 'approval') : undefined;
      return andThen(versionOf(this.#execution, this.#input), (now) =>
        isDeepStrictEqual(now, this.#version) ? undefined : MISSES.stamp,
      );
    });
  }

  release(): void {
    this.#state = 'released';
    this.#stamp?.release();
  }
}

/** A schema may have made the input into something that a clone would not keep, and that is then used as it is. */
function copyOf(input: unknown): unknown {
  try {
    const copy = structuredClone(input);
    return isDeepStrictEqual(copy, input) ? copy : input;
  } catch {
    return input;
  }
}
