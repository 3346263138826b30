import type { Blocked, PassReport, Source, Stop } from '../../sandbox/process/protocol.js';
import type { CallCause } from '../types.js';
import type { Account } from './account.js';
import { MISSES, miss, overBudget, type Miss } from './miss.js';

/** A real call, by where the program made it. */
export interface Place {
  name: string;
  line?: number;
}

function causeOf(source: Source): CallCause {
  const { kind, line } = source;
  return {
    kind,
    ...(kind !== 'unfinished' && { name: kind === 'call' ? source.tool : source.name }),
    ...(line && { line }),
  };
}

/** What the last pass could not see, which is what explains a call that no pass wanted. */
export class Foresight {
  /** The budget that last held a wanted call back. */
  fullBudget: Miss | undefined;
  #blocked: Blocked[] = [];
  #stops: Stop[] = [];

  update({ wants, final, blocked = [], stops = [] }: PassReport): void {
    if (!wants || !final) return;
    this.#blocked = blocked;
    this.#stops = stops;
  }

  /** `known` is what kept the call back, if a pass wanted it. `after` is the call whose result led the program to it. */
  explain(account: Account, call: Place, after: Place | undefined, known: Miss | undefined): Miss {
    if (known && (known.reason !== 'guess' || known.cause.kind === 'budget')) return known;
    const cause = this.#waitedFor(account, call, after);
    if (known) return { ...known, cause: cause ?? known.cause };
    if (cause) return { reason: 'not-foreseen', cause };

    const stop = this.#stops.find(({ cell }) => cell === account.cell);
    if (stop?.why === 'ahead') return this.fullBudget ?? overBudget('maxAhead');
    if (stop)
      return {
        reason: 'not-foreseen',
        cause: { kind: stop.why === 'time' ? 'computation' : 'error', line: stop.line },
      };
    return account.burst && !after ? miss('not-foreseen', 'not-streamed') : MISSES.late;
  }

  #waitedFor(account: Account, { name, line }: Place, after: Place | undefined): CallCause | undefined {
    const here = this.#blocked.filter((place) => place.cell === account.cell && place.line === line);
    const place = here.find(({ tool }) => tool === name) ?? here.find(({ tool }) => tool === undefined);
    if (!place) return undefined;
    // No result would have made up for a value that the shadow cannot know. Of several results, the last was the wait.
    const source =
      place.sources.find(({ kind }) => kind === 'value') ??
      place.sources.find(
        (source) => source.kind === 'call' && source.tool === after?.name && source.line === after.line,
      ) ??
      place.sources.find(({ kind }) => kind === 'call') ??
      place.sources[0];
    return source ? causeOf(source) : { kind: 'value' };
  }
}
