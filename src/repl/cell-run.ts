import { setImmediate } from 'node:timers/promises';
import { limitFailure, toFailure } from '../../sandbox/process/failure.js';
import { unpack } from '../../sandbox/process/pack.js';
import type { Outcome, Reply } from '../../sandbox/process/protocol.js';
import type { CallCache } from '../calls/cache.js';
import type { CallHost } from '../calls/call-host.js';
import { Claims, type Answered } from '../calls/claim.js';
import type { Launcher } from '../calls/launcher.js';
import { ABORTED_CELL, type Conclusion, type OpenCell } from './cell.js';
import type { Events } from './events.js';
import type { Lost, RealSandbox, RunEvent } from './sandbox/real-client.js';
import { crashError, failedWrites, unfinishedWrites } from './write-report.js';

/** After this many calls in a row, the host looks whether the sandbox is keeping up with their results. */
const CALLS_PER_BURST = 32;
/** A call is seldom led to by a result that came more than this many results ago. */
const MAX_ANSWERS_KEPT = 1024;

export interface RunContext {
  host: CallHost;
  real: RealSandbox;
  cache: CallCache;
  launcher: Launcher;
  events: Events;
}

/** The host's side of one cell's real run: serves its calls, gathers its output, and puts its result together. */
export class CellRun {
  readonly cell: OpenCell;
  readonly #context: RunContext;
  readonly #claims: Claims;
  /** The latest calls that have ended, by the sandbox's numbers. */
  readonly #answered = new Map<number, Answered>();
  /** The events that have not been served, from `#next` on. They wait only after a burst of calls. */
  #events: (RunEvent | undefined)[] = [];
  #next = 0;
  #burst = 0;
  /** Set while the sandbox holds many results that the program has yet to take in. */
  #congestion: { cleared: Promise<void>; clear(): void } | undefined;
  #output = '';
  #over = false;

  constructor(context: RunContext, cell: OpenCell) {
    const { host, real, cache, launcher } = context;
    this.#context = context;
    this.cell = cell;
    this.#claims = new Claims(host, cache, cell.account, {
      foresight: launcher.foresight,
      listener: {
        paused: (paused) => this.#over || real.send({ type: 'clock', paused }),
        held: (held) => this.#over || real.send({ type: 'hold', held }),
      },
    });
  }

  async execute(): Promise<Conclusion> {
    const { host, real, cache } = this.#context;
    const { id, source, seed, tooLong } = this.cell;
    const answer: Reply | Lost = tooLong
      ? { type: 'reply', error: limitFailure('sourceChars', host.limits) }
      : await real.request(
          { type: 'run', cell: id, source, seed },
          (event) => this.#receive(event),
          () => !this.#over,
        );
    if (this.#over) {
      if (answer.type === 'lost')
        real.notes.push(`Cell ${id} was aborted while computing. What it did to variables is lost.`);
      return ABORTED_CELL;
    }

    const error = answer.type === 'lost' ? crashError(answer.message, cache.journal) : answer.error;
    const unfinished = unfinishedWrites(cache.journal);
    this.#close();
    if (answer.type === 'lost') return { output: this.#cutOutput(), value: undefined, error, notes: real.notes };
    // A listener may have aborted the cell by now, and then the notes belong in the next result.
    const notes = [...(this.cell.finished ? [] : real.takeNotes()), ...(answer.notes ?? []), ...unfinished];
    const value = answer.value && !error ? unpack(answer.value) : undefined;
    const { printed } = answer;
    return { output: this.#fullOutput(answer), value, ...(error ? { error } : printed && { printed }), notes };
  }

  /** Returns the result at once. The sandbox may take a little longer to stop. */
  abort(): Conclusion {
    const { journal } = this.#context.cache;
    const notes = [...failedWrites(journal), ...unfinishedWrites(journal)];
    if (!this.#over) this.#context.real.send({ type: 'stop' });
    this.#close();
    return { ...ABORTED_CELL, output: this.#cutOutput(), notes };
  }

  #close(): void {
    this.#over = true;
    for (const event of this.#events.splice(0)) if (event?.type === 'output') this.#serve(event);
    this.#claims.abort();
  }

  #receive(event: RunEvent): void {
    if (this.#over) return;
    if (event.type === 'congested') return this.#noteCongestion(event.congested);
    this.#events.push(event);
    if (this.#burst < CALLS_PER_BURST) this.#serveBurst();
  }

  /** A program can ask for results much faster than it takes them in, and they would pile up in the host. */
  #serveBurst(): void {
    while (this.#next < this.#events.length && this.#burst < CALLS_PER_BURST) {
      const event = this.#events[this.#next]!;
      this.#events[this.#next++] = undefined;
      if (event.type === 'call' && ++this.#burst === CALLS_PER_BURST) void this.#catchUp();
      this.#serve(event);
    }
    if (this.#next >= this.#events.length) this.#next = this.#events.length = 0;
  }

  #noteCongestion(congested: boolean): void {
    let clear!: () => void;
    this.#congestion?.clear();
    this.#congestion = congested ? { cleared: new Promise((resolve) => (clear = resolve)), clear } : undefined;
  }

  async #catchUp(): Promise<void> {
    await setImmediate();
    await this.#context.real.backlog();
    await this.#congestion?.cleared;
    this.#burst = 0;
    this.#serveBurst();
  }

  #serve(event: RunEvent): void {
    const { real, launcher, events } = this.#context;
    if (event.type === 'output') {
      this.#output += event.text;
      events.emit('output', { cell: this.cell.id, text: event.text }, this.cell.account);
    } else if (event.type === 'reading') {
      this.#claims.noteClockReading();
      if (event.time !== undefined) this.cell.noteReading(event.time);
    } else if (event.type === 'timer') launcher.timerFired();
    else if (event.type === 'call')
      void this.#call(event).then((outcome) => this.#over || real.send({ type: 'settle', call: event.call, outcome }));
  }

  async #call({ call, tool: name, args, line, after }: Extract<RunEvent, { type: 'call' }>): Promise<Outcome> {
    try {
      const target = { name, tool: this.#context.host.tools.get(name)!, args, line };
      const { outcome, answered } = await this.#claims.call(target, this.#answered.get(after ?? NaN));
      this.#answered.delete(call - MAX_ANSWERS_KEPT);
      this.#answered.set(call, answered);
      return outcome;
    } catch (error) {
      return {
        error: { name: 'TypeError', message: `Cannot call ${name}: ${toFailure(error).message}`, toolName: name },
      };
    }
  }

  /** For a cell that the sandbox did not finish, so that the tail of a long output never came. */
  #cutOutput(): string {
    const limit = this.#context.host.limits.outputChars;
    return this.#output.length < limit
      ? this.#output
      : `${this.#output.toWellFormed()}\n[… any more was left out (limits.outputChars is ${limit}) …]`;
  }

  #fullOutput({ overflow }: Reply): string {
    if (!overflow) return this.#output;
    const limit = this.#context.host.limits.outputChars;
    const head = this.#output.slice(0, Math.ceil(limit / 2));
    const rest = this.#output.slice(head.length) + overflow.tail;
    const tail = rest.slice(Math.max(0, rest.length - Math.floor(limit / 2)));
    return `${head}\n[… ${overflow.chars} characters left out (limits.outputChars is ${limit}) …]\n${tail}`.toWellFormed();
  }
}
