import { randomInt } from 'node:crypto';
import { Account, type Budgets } from '../calls/account.js';
import { check, checkOptions, ofType } from '../common/check.js';
import type { Scanner } from '../languages/language.js';
import type { Cell, CellEvent, CellResult, Limits } from '../types.js';
import { Attachments } from './attachments.js';
import type { Events } from './events.js';
import type { Trigger } from './sandbox/pacer.js';
import type { ShadowedCell } from './sandbox/shadow-client.js';
import { recallWrites, type Suspension } from './suspension/recording.js';
import { carriedLimits } from './text-limits.js';
import { withWrites } from './write-report.js';

/** A cell's result, but for its stats. */
export type Conclusion = Omit<CellResult, 'stats'>;

export const ABORTED_CELL: Conclusion = {
  output: '',
  value: undefined,
  notes: [],
  error: { name: 'AbortError', message: 'The cell was aborted.' },
};

/** What a cell needs of its REPL. */
export interface CellHost {
  events: Events;
  limits: Required<Limits>;
  scanner(): Scanner;
  holdsTools(): boolean;
  /** There is news of the cell for the shadow. */
  changed(trigger: Trigger): void;
  /** Its owner has written to it or ended it, and so still means to run it. */
  attended(cell: OpenCell): void;
  enqueue(cell: OpenCell): void;
  abort(cell: OpenCell): void;
}

/** A cell from its first delta to its result. Its owner sees only `handle`. */
export class OpenCell implements ShadowedCell {
  readonly id: number;
  readonly account: Account;
  readonly seed: number;
  readonly handle: Cell;
  readonly readings: number[] = [];
  readonly attachments = new Attachments();
  source = '';
  revision = 0;
  /** What the cell goes on from, until its replay has caught up. No pass may run before that, since it would launch finished calls. */
  resumes: Suspension | undefined;
  /** A cell only moves forward through these, and can be finished from any of them. */
  #state: 'writing' | 'written' | 'queued' | 'running' | 'finished' = 'writing';
  readonly #host: CellHost;
  readonly #scanner: Scanner;
  readonly #result: Promise<CellResult>;
  #resolve!: (result: CellResult) => void;
  readonly #onEnd: () => void;
  #firstWriteAt: number | undefined;
  #submittedAt: number | undefined;

  constructor(host: CellHost, id: number, budgets: Budgets, onEnd: () => void, resumes?: Suspension) {
    this.resumes = resumes;
    this.seed = resumes?.recording.seed ?? randomInt(2 ** 48 - 1);
    this.#host = host;
    this.#scanner = host.scanner();
    this.#onEnd = onEnd;
    this.id = id;
    this.account = new Account(budgets, id);
    if (resumes) recallWrites(resumes, this.account.writes);
    this.#result = new Promise((resolve) => (this.#resolve = resolve));
    this.handle = {
      id,
      write: (delta) => this.#write(delta),
      end: () => this.#end('written'),
      run: (options) => this.#run(options),
      abort: () => this.abort(),
    };
  }

  get ended(): boolean {
    return this.#state !== 'writing';
  }

  get running(): boolean {
    return this.#state === 'running';
  }

  get finished(): boolean {
    return this.#state === 'finished';
  }

  get tooLong(): boolean {
    return this.source.length > this.#host.limits.sourceChars;
  }

  get reachesTools(): boolean {
    return this.#scanner.mentionsTool || this.#host.holdsTools();
  }

  get worthAPass(): boolean {
    if (this.account.budgets.level === 'off' || this.source === '') return false;
    if (this.running) return this.#scanner.mayCallTwice || this.#host.holdsTools();
    return this.#state !== 'queued' || this.reachesTools;
  }

  open(aborted: boolean): void {
    this.#emit({ type: 'opened', cell: this.id, time: performance.now(), speculation: { ...this.account.budgets } });
    if (aborted) this.abort();
  }

  /** Its turn has come. */
  start(): void {
    this.#state = 'running';
    this.#emit({ type: 'started', cell: this.id, time: performance.now(), source: this.source });
  }

  caughtUp(): void {
    this.resumes = undefined;
    this.#host.changed('urgent');
  }

  noteReading(time: number): void {
    this.readings.push(time);
    this.#host.changed('result');
  }

  abort(): void {
    this.#host.abort(this);
  }

  /** The one place where a cell ends. `conclude` is called once the cell counts as finished, and ends its calls. */
  finish(conclude: () => Conclusion): void {
    if (this.finished) return;
    const { account } = this;
    this.#state = 'finished';
    account.finished = true;
    const { limits } = this.#host;
    const conclusion = withWrites(conclude(), account.writes, limits);
    const now = performance.now();
    this.#onEnd();
    const result = {
      ...conclusion,
      ...(this.attachments.list.length > 0 && { attachments: this.attachments.list }),
      notes: [...conclusion.notes],
      ...carriedLimits(limits),
      stats: {
        ...account.stats,
        runMs: now - (this.#submittedAt ?? now),
        burst: account.burst,
        ...account.ledger?.totals(),
      },
    };
    this.#emit({ type: 'finished', cell: this.id, time: now, result });
    this.#resolve(result);
  }

  #emit(event: CellEvent): void {
    this.#host.events.emit('cell', event, this.account);
  }

  #write(delta: string): void {
    check('The delta of cell.write', delta, ofType('string'));
    // A stream may well outlive an abort.
    if (this.finished && this.#submittedAt === undefined) return;
    if (this.ended) throw new Error('cell.write was called after cell.end or cell.run.');
    const time = performance.now();
    const { stats, budgets } = this.account;
    stats.streamMs = time - (this.#firstWriteAt ??= time);
    if (this.tooLong) return;
    this.source += delta;
    this.#host.attended(this);
    const trigger = budgets.level !== 'off' && this.#scanner.scan(delta, budgets.level === 'cautious');
    if (trigger) this.#host.changed(trigger === 'inert' && this.#host.holdsTools() ? 'code' : trigger);
    this.#emit({ type: 'written', cell: this.id, time, text: delta });
  }

  #end(next: 'written' | 'queued'): void {
    const writing = !this.ended;
    if (writing || this.#state === 'written') this.#state = next;
    if (!writing) return;
    this.#host.attended(this);
    this.#host.changed('urgent');
    this.#emit({ type: 'ended', cell: this.id, time: performance.now() });
  }

  #run(options: { source?: string } = {}): Promise<CellResult> {
    checkOptions('cell.run', options, { source: ofType('string') });
    if (this.#state !== 'writing' && this.#state !== 'written') return this.#result;
    const { source = this.source } = options;
    if (source !== this.source) {
      if (!source.startsWith(this.source)) this.revision++;
      this.source = source;
    }
    this.#submittedAt = performance.now();
    if (this.account.budgets.level !== 'off' && !this.tooLong) this.#scanner.settle(source);
    this.#end('queued');
    if (!this.finished) this.#host.enqueue(this);
    return this.#result;
  }
}
