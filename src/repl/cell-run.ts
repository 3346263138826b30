import { setImmediate } from 'node:timers/promises';
import { gap } from '../../sandbox/process/clip.js';
import { limitFailure, toFailure } from '../../sandbox/process/failure.js';
import { unpack } from '../../sandbox/process/pack.js';
import type { Outcome, Reply, RunRequest } from '../../sandbox/process/protocol.js';
import { Claims, type Answered } from '../calls/claim.js';
import { ABORTED_CELL, type Conclusion, type OpenCell } from './cell.js';
import type { RunContext } from './run-context.js';
import type { Lost, RunEvent } from './sandbox/real-client.js';
import { recall, relaunch } from './suspension/catch-up.js';
import { Recorder } from './suspension/recorder.js';
import { replayRequest, type Suspension } from './suspension/recording.js';
import { Replayer, type CallMessage } from './suspension/replayer.js';
import { Suspender } from './suspension/suspender.js';
import { answerWithoutTool } from './toolless-call.js';
import { suspectWrites } from './write-report.js';

/** After this many calls in a row, the host looks whether the sandbox is keeping up with their results. */
const CALLS_PER_BURST = 32;
/** A call is seldom led to by a result that came more than this many results ago. */
const MAX_ANSWERS_KEPT = 1024;

/** The host's side of one cell's real run: serves its calls, gathers its output, and puts its result together. */
export class CellRun {
  readonly cell: OpenCell;
  readonly #context: RunContext;
  readonly #claims: Claims;
  readonly #request: RunRequest;
  /** These two are there if the cell can be suspended. */
  readonly #recorder: Recorder | undefined;
  readonly #suspender: Suspender | undefined;
  /** Set while a resumed cell is replayed. */
  #replayer: Replayer | undefined;
  #callsInFlight = 0;
  /** The latest calls that have ended, by the sandbox's numbers. */
  readonly #answered = new Map<number, Answered | undefined>();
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
    const { id, source, seed, resumes } = cell;
    const taped = host.authorize !== undefined;
    this.#request = resumes ? replayRequest(resumes.recording) : { type: 'run', cell: id, source, seed, taped };
    this.#replayer = resumes && new Replayer(real, resumes.recording);
    this.#recorder = taped ? new Recorder(cache.journal, this.#request) : undefined;
    this.#suspender = taped ? new Suspender(context, cell.account) : undefined;
    this.#claims = new Claims(host, cache, cell.account, {
      foresight: launcher.foresight,
      listener: {
        paused: (paused) => {
          if (this.#over) return;
          this.#suspender?.wall[paused ? 'pause' : 'resume']();
          real.send({ type: 'clock', paused });
        },
        held: (held) => this.#over || real.send({ type: 'hold', held }),
      },
    });
  }

  /** Set once the cell has been suspended. */
  get suspension(): Suspension | undefined {
    return this.#suspender?.suspension;
  }

  async execute(): Promise<Conclusion> {
    try {
      return await this.#conclude();
    } finally {
      this.#suspender?.wall.pause();
    }
  }

  /** Returns the result at once. The sandbox may take a little longer to stop. */
  abort(): Conclusion {
    if (!this.#over) this.#context.real.send({ type: 'stop' });
    this.#close();
    return { ...ABORTED_CELL, output: this.#cutOutput() };
  }

  async #conclude(): Promise<Conclusion> {
    const { host, real, cache, history } = this.#context;
    const { id, tooLong } = this.cell;
    const answer: Reply | Lost = tooLong
      ? { type: 'reply', error: limitFailure('sourceChars', host.limits) }
      : await real.request(
          this.#request,
          (event) => this.#receive(event),
          () => !this.#over,
        );
    if (this.#over) {
      if (answer.type === 'lost')
        real.notes.push(`Cell ${id} was aborted while computing. What it did to variables is lost.`);
      return ABORTED_CELL;
    }

    if (this.#replayer) {
      this.#close();
      return { output: '', value: undefined, error: this.#replayer.explain(answer), notes: real.takeNotes() };
    }
    const taped = answer.type === 'reply' ? answer.taped : undefined;
    if (answer.type === 'reply' && this.#suspender?.begun && (taped?.pause || cache.journal.full))
      return this.#suspend(this.#suspender, answer);
    if (taped && (answer as Reply).variables && this.#recorder) history.add(this.#recorder);

    this.#close();
    if (answer.type === 'lost') {
      const error = { name: 'SandboxError', message: `${answer.message} What this cell did to variables is lost.` };
      return { output: this.#cutOutput(), value: undefined, error, notes: real.notes };
    }
    const { error } = answer;
    const suspect = answer.missedAwait && !error ? suspectWrites(this.cell.account.writes, host.limits) : [];
    // A listener may have aborted the cell by now, and then the notes belong in the next result.
    const notes = [...(this.cell.finished ? [] : real.takeNotes()), ...(answer.notes ?? []), ...suspect];
    const value = answer.value && !error ? unpack(answer.value) : undefined;
    const { printed } = answer;
    return { output: this.#fullOutput(answer), value, ...(error ? { error } : printed && { printed }), notes };
  }

  /** The sandbox has paused the cell. Its own notes are left for the result of the resumed one. */
  async #suspend(suspender: Suspender, reply: Reply): Promise<Conclusion> {
    const { real } = this.#context;
    this.#noteCongestion(false);
    const error = await suspender.drain(() => this.#over || this.#callsInFlight + this.#events.length === 0);
    if (this.#over) return ABORTED_CELL;
    this.#close();
    const ending = error ? { error } : await suspender.finish(this.#recorder!, reply.taped?.pause);
    const notes = this.cell.finished ? [] : real.takeNotes();
    return { output: this.#fullOutput(reply), value: undefined, ...ending, notes };
  }

  /** The replay is over. The calls that were suspended are made now, as the program's calls always are. */
  #goLive(replayer: Replayer): void {
    if (!replayer.caughtUp) return this.#context.real.send({ type: 'stop' });
    const { calls, order, tracks } = replayer.recording;
    this.#replayer = undefined;
    this.#recorder?.addTape(tracks);
    for (const place of order) this.#recorder?.ended(place);
    for (const [place, call] of calls.entries()) {
      if (this.#over) return;
      if (call.outcome) recall(this.#context, call);
      else void this.#answer(replayer.made[place]!, call.id);
    }
    for (const spare of this.cell.resumes!.spare) if (!this.#over) relaunch(this.#context, this.cell.account, spare);
    this.cell.caughtUp();
  }

  #close(): void {
    this.#over = true;
    this.#suspender?.wake();
    for (const event of this.#events.splice(0)) if (event?.type === 'output') this.#serve(event);
    this.#claims.abort();
  }

  #receive(event: RunEvent): void {
    if (this.#over) return;
    if (event.type === 'started') return this.#recorder?.countEarlier(this.#context.history.bytes);
    if (event.type === 'congested') return this.#noteCongestion(event.congested);
    if (this.#replayer && event.type === 'call') return this.#replayer.call(event);
    if (this.#replayer && event.type === 'replayed') return this.#goLive(this.#replayer);
    // Only a cell that has gone another way can print now.
    if (this.#replayer && event.type === 'output') return;
    if (event.type === 'taped') return this.#recorder?.addTape(event.tracks);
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
    this.#suspender?.wake();
  }

  #serve(event: RunEvent): void {
    const { launcher, events } = this.#context;
    if (event.type === 'output') {
      this.#output += event.text;
      events.emit('output', { cell: this.cell.id, text: event.text }, this.cell.account);
    } else if (event.type === 'reading') {
      this.#claims.noteClockReading();
      if (event.time !== undefined) this.cell.noteReading(event.time);
    } else if (event.type === 'timer') launcher.timerFired();
    else if (event.type === 'call') void this.#answer(event);
  }

  async #answer({ call, tool: name, args, line, after }: CallMessage, id?: string): Promise<void> {
    const { host, real, cache } = this.#context;
    const place = cache.journal.entries.length;
    const tool = host.tools.get(name);
    let outcome: Outcome;
    this.#callsInFlight++;
    try {
      const made: { outcome: Outcome; answered?: Answered } = tool
        ? await this.#claims.call({ name, tool, args, line, id }, this.#answered.get(after ?? NaN))
        : { outcome: answerWithoutTool(this.#context, this.cell.attachments, name, args) };
      outcome = made.outcome;
      this.#answered.delete(call - MAX_ANSWERS_KEPT);
      this.#answered.set(call, made.answered);
      if (!made.answered?.suspended) this.#recorder?.ended(place);
      else if (!this.#over) {
        this.#recorder!.suspended(place, made.answered.id);
        this.#suspender!.begin({ ...outcome.error!, ...(line && { line }) });
      }
    } catch (error) {
      const message = `Cannot call ${name}: ${toFailure(error).message}`;
      outcome = { error: { name: 'TypeError', message, toolName: name } };
    }
    this.#callsInFlight--;
    if (this.#over) return;
    if (!this.#suspender?.begun) return real.send({ type: 'settle', call, outcome });
    // It will be refused, and a program that never waits could go on making calls meanwhile.
    if (cache.journal.full) real.send({ type: 'stop' });
    this.#suspender.wake();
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
    return (head + gap(overflow.chars, limit) + tail).toWellFormed();
  }
}
