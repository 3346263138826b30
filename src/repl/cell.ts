import { randomInt } from 'node:crypto';
import { Account } from '../calls/host.js';
import { check, checkOptions, ofType } from '../common/check.js';
import type { Events } from './events.js';
import type { Budgets } from './options.js';
import type { Reach } from '../languages/javascript/reach.js';
import type { Trigger } from './sandbox/pacer.js';
import type { Draft } from './sandbox/shadow-client.js';
import type { Cell, CellResult } from '../types.js';

/** Only these characters can complete a call or a statement. */
const CLOSING = /[)\]};`\n]/;
/** Code that arrives within this time did not really stream. */
const BURST_MS = 5;

export type Ending = Omit<CellResult, 'stats'>;

export const ABORTED: Ending = {
  output: '',
  value: undefined,
  notes: [],
  error: { name: 'AbortError', message: 'The cell was aborted.' },
};

/** What a cell needs of its REPL. */
export interface CellHost {
  events: Events;
  reach: Reach;
  sourceChars: number;
  holdsTools(): boolean;
  changed(trigger: Trigger): void;
  enqueue(cell: OpenCell): void;
  abort(cell: OpenCell): void;
}

/** A cell from its first delta to its result. Its owner sees only `handle`. */
export class OpenCell implements Draft {
  readonly id: number;
  readonly account: Account;
  readonly seed = randomInt(2 ** 48 - 1);
  readonly handle: Cell;
  readonly readings: number[] = [];
  source = '';
  revision = 0;
  ended = false;
  /** `run()` has been called. */
  submitted = false;
  running = false;
  /** A later cell has run first, and this one has shown no life since. */
  overtaken = false;
  readonly #host: CellHost;
  readonly #result: Promise<CellResult>;
  #resolve!: (result: CellResult) => void;
  readonly #onEnd: () => void;
  /** The end of the source, kept apart so that looking at it does not flatten the whole. */
  #recent = '';
  #mentionsTool = false;
  /** A tool has been named since the last semicolon. */
  #inCall = false;
  /** Open brackets, roughly: those in strings count too. */
  #depth = 0;
  #mayCallTwice = false;
  #firstWriteAt: number | undefined;
  #submittedAt: number | undefined;

  constructor(host: CellHost, id: number, budgets: Budgets, onEnd: () => void) {
    this.#host = host;
    this.#onEnd = onEnd;
    this.id = id;
    this.account = new Account(budgets, id);
    this.#result = new Promise((resolve) => (this.#resolve = resolve));
    this.handle = {
      id,
      write: (delta) => this.#write(delta),
      end: () => this.#end(),
      run: (options) => this.#run(options),
      abort: () => this.abort(),
    };
    host.events.emit('cell', { type: 'opened', cell: id, time: performance.now() });
  }

  get finished(): boolean {
    return this.account.finished;
  }

  get tooLong(): boolean {
    return this.source.length > this.#host.sourceChars;
  }

  get reachesTools(): boolean {
    return this.#mentionsTool || this.#host.holdsTools();
  }

  get worthAPass(): boolean {
    if (this.account.budgets.level === 'off' || this.source === '') return false;
    return this.running ? this.#mayCallTwice || this.#host.holdsTools() : !this.submitted || this.reachesTools;
  }

  noteReading(time: number): void {
    this.readings.push(time);
    this.#host.changed('result');
  }

  abort(): void {
    if (!this.finished) this.#host.abort(this);
  }

  finish(ending: Ending): void {
    if (this.finished) return;
    const now = performance.now();
    const { stats } = this.account;
    this.account.finished = true;
    this.#onEnd();
    const result = {
      ...ending,
      notes: [...ending.notes],
      stats: { ...stats, runMs: now - (this.#submittedAt ?? now), burst: stats.streamMs < BURST_MS },
    };
    this.#host.events.emit('cell', { type: 'finished', cell: this.id, time: now, result });
    this.#resolve(result);
  }

  #write(delta: string): void {
    check('The delta of cell.write', delta, ofType('string'));
    // A stream may well outlive an abort.
    if (this.finished && !this.submitted) return;
    if (this.ended) throw new Error('cell.write was called after cell.end or cell.run.');
    const time = performance.now();
    this.account.stats.streamMs = time - (this.#firstWriteAt ??= time);
    if (this.tooLong) return;
    this.source += delta;
    this.overtaken = false;
    this.#host.events.emit('cell', { type: 'written', cell: this.id, time, text: delta });

    if (this.account.budgets.level === 'off') return;
    const { reach } = this.#host;
    const text = this.#recent + delta;
    this.#inCall ||= reach.mentionsTool(text);
    this.#mentionsTool ||= this.#inCall;
    this.#recent = text.slice(Math.max(text.lastIndexOf(';'), text.length - reach.lookBehind, 0));
    for (const [bracket] of delta.matchAll(/[()[\]{}]/g)) this.#depth += '([{'.includes(bracket) ? 1 : -1;
    // At `cautious` the first word of a statement matters too, since it may close the one before.
    if (CLOSING.test(delta) || this.account.budgets.level === 'cautious') {
      const closesStatement = this.#depth <= 0 && /[;}\n]/.test(delta);
      this.#host.changed(this.#inCall ? 'call' : this.reachesTools || closesStatement ? 'code' : 'inert');
    }
    if (delta.includes(';')) this.#inCall = reach.mentionsTool(this.#recent);
  }

  #end(): void {
    if (this.ended || this.finished) return;
    this.ended = true;
    this.overtaken = false;
    this.#host.events.emit('cell', { type: 'ended', cell: this.id, time: performance.now() });
    this.#host.changed('urgent');
  }

  #run(options: { source?: string } = {}): Promise<CellResult> {
    checkOptions('cell.run', options, { source: ofType('string') });
    if (this.submitted || this.finished) return this.#result;
    const { source = this.source } = options;
    if (source !== this.source) {
      if (!source.startsWith(this.source)) this.revision++;
      this.source = source;
    }
    this.submitted = true;
    this.#submittedAt = performance.now();
    if (this.account.budgets.level !== 'off' && !this.tooLong) {
      this.#mentionsTool = this.#host.reach.mentionsTool(source);
      this.#mayCallTwice = this.#host.reach.mayCallTwice(source);
    }
    this.#end();
    if (!this.finished) this.#host.enqueue(this);
    return this.#result;
  }
}
