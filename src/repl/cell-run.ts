import { inspect } from 'node:util';
import { limitFailure, toFailure } from '../../sandbox/process/failure.js';
import { unpack } from '../../sandbox/process/pack.js';
import type { Outcome, Reply } from '../../sandbox/process/protocol.js';
import { bare, type CallCache } from '../calls/cache.js';
import type { CallHost } from '../calls/host.js';
import type { Launcher } from '../calls/launcher.js';
import { RealCalls } from '../calls/claim.js';
import { ABORTED, type Ending, type OpenCell } from './cell.js';
import type { Events } from './events.js';
import type { Lost, RealSandbox, RunEvent } from './sandbox/real-client.js';
import type { CellError } from '../types.js';

const MAX_WRITES_NAMED = 20;
const MAX_WRITE_CHARS = 80;

export interface RunContext {
  host: CallHost;
  real: RealSandbox;
  cache: CallCache;
  launcher: Launcher;
  events: Events;
}

/** The host's side of one cell's real run: serves its calls, gathers its output, and puts its result together. */
export class Run {
  readonly cell: OpenCell;
  readonly #context: RunContext;
  readonly #calls: RealCalls;
  #output = '';
  #over = false;

  constructor(context: RunContext, cell: OpenCell) {
    this.#context = context;
    this.cell = cell;
    this.#calls = new RealCalls(
      context.host,
      context.cache,
      cell.account,
      (paused) => this.#over || context.real.send({ type: 'clock', paused }),
    );
  }

  async execute(): Promise<Ending> {
    const { host, real } = this.#context;
    const { id, source, seed, tooLong } = this.cell;
    const answer: Reply | Lost = tooLong
      ? { type: 'reply', error: limitFailure('sourceChars', host.limits) }
      : await real.request(
          { type: 'run', cell: id, source, seed },
          (event) => this.#over || this.#serve(event),
          () => !this.#over,
        );
    const aborted = this.#over;
    this.#over = true;
    this.#calls.abort();
    if (answer.type === 'lost' && aborted)
      real.notes.push(`Cell ${id} was aborted while computing. What it did to variables is lost.`);
    if (answer.type === 'lost')
      return { output: this.#output, value: undefined, error: this.#crash(answer), notes: real.notes };

    const notes = [...(aborted ? [] : real.notes.splice(0)), ...(answer.notes ?? [])];
    const value = answer.value && !answer.error ? unpack(answer.value) : undefined;
    return { output: this.#fullOutput(answer), value, ...(answer.error && { error: answer.error }), notes };
  }

  /** Returns the result at once. The sandbox may take a little longer to stop. */
  abort(): Ending {
    if (!this.#over) this.#context.real.send({ type: 'stop' });
    this.#over = true;
    this.#calls.abort();
    return { ...ABORTED, output: this.#output };
  }

  #serve(event: RunEvent): void {
    const { host, real, launcher, events } = this.#context;
    if (event.type === 'output') {
      this.#output += event.text;
      events.emit('output', { cell: this.cell.id, text: event.text });
    } else if (event.type === 'reading') this.cell.noteReading(event.time);
    else if (event.type === 'timer') {
      host.world.timerFired();
      launcher.timerFired();
    } else
      void this.#call(event).then(
        (outcome) => this.#over || real.send({ type: 'settle', call: event.call, outcome: bare(outcome) }),
      );
  }

  async #call({ tool: name, args, line }: Extract<RunEvent, { type: 'call' }>): Promise<Outcome> {
    try {
      return await this.#calls.call({
        name,
        tool: this.#context.host.tools.get(name)!,
        args: unpack(args) as unknown[],
        line,
      });
    } catch (error) {
      return {
        error: { name: 'TypeError', message: `Cannot call ${name}: ${toFailure(error).message}`, toolName: name },
      };
    }
  }

  #fullOutput({ overflow }: Reply): string {
    if (!overflow) return this.#output;
    const limit = this.#context.host.limits.outputChars;
    const head = this.#output.slice(0, Math.ceil(limit / 2));
    const rest = this.#output.slice(head.length) + overflow.tail;
    const tail = rest.slice(Math.max(0, rest.length - Math.floor(limit / 2)));
    return `${head}\n[… ${overflow.chars} characters left out (limits.outputChars is ${limit}) …]\n${tail}`.toWellFormed();
  }

  #crash({ message }: Lost): CellError {
    const { completedWrites: writes, runningWrites } = this.#calls;
    const named = writes.slice(0, MAX_WRITES_NAMED).map(({ tool, args }) => `${tool}(${preview(args)})`);
    const more = writes.length > named.length ? ` and ${writes.length - named.length} more` : '';
    const sentences = [
      message,
      'What this cell did to variables is lost.',
      writes.length > 0 ? `These writes had completed: ${named.join(', ')}${more}.` : 'No write had completed.',
      runningWrites > 0 ? `${runningWrites} more had started, and may have taken effect.` : '',
    ];
    return { name: 'SandboxError', message: sentences.join(' ').trim(), writes: [...writes] };
  }
}

function preview(args: readonly unknown[]): string {
  const text = args
    .map((argument) => inspect(argument, { breakLength: Infinity, maxStringLength: MAX_WRITE_CHARS / 2 }))
    .join(', ');
  return text.length > MAX_WRITE_CHARS ? `${text.slice(0, MAX_WRITE_CHARS)}…` : text;
}
