import { Copies } from '../../process/copies.js';
import { FailureError, limitFailure, toFailure } from '../../process/failure.js';
import { pack, unpack, type Packed } from '../../process/pack.js';
import type { Failure, FromReal, RealRequest, Reply, RunRequest, SandboxConfig } from '../../process/protocol.js';
import { withoutLongBytes } from '../../process/readable.js';
import { RealPeer } from '../../process/real-peer.js';
import type { SavedState } from '../../process/state.js';
import { encodeValue, TooLargeError } from '../common/values.js';
import type { Interpreters } from '../isolate/interpreters.js';
import { asNames } from './checks.js';
import { PythonCopier } from './copier.js';
import { failureOf, replyTo } from './ending.js';
import { Guest } from './guest.js';
import { HiddenTools } from './hidden-tools.js';
import type { CellNotice, Wait } from './messages.js';
import { packEncoded, PythonRun, UNWIND_MS } from './python-run.js';
import { warmUp } from './warm-up.js';
import { WayBack } from './way-back.js';

const UNDONE = 'What this cell did to variables and in-memory files is undone. Its tool calls are not.';

/** One Python REPL's side of the real process. */
export class PythonRepl extends RealPeer {
  readonly #interpreters: Interpreters;
  readonly #hidden = new HiddenTools();
  #config!: SandboxConfig;
  #guest!: Guest;
  #copier!: PythonCopier;
  #wayBack!: WayBack;
  #run: PythonRun | undefined;
  #durable = false;
  #holdsTools = false;
  /** None of the model's code is in the state. */
  #isNew = false;

  constructor(interpreters: Interpreters, send: (message: FromReal) => void) {
    super(send, 2 * UNWIND_MS);
    this.#interpreters = interpreters;
  }

  protected async handle(request: RealRequest): Promise<Reply> {
    return { ...(await this.#answer(request)), holdsTools: this.#holdsTools };
  }

  protected explain(error: unknown): string {
    if (this.#guest?.interpreter.gone) return limitFailure('memoryMb', this.#config.limits).message;
    return error instanceof FailureError ? error.message : `The sandbox failed: ${toFailure(error).message}`;
  }

  protected dispose(): void {
    this.#guest?.interpreter.dispose();
  }

  protected override async spare(idle: boolean): Promise<boolean> {
    const saved = Boolean(await this.#wayBack?.update(idle));
    if (saved && this.#isNew) await warmUp(this.#guest, this.#config.limits);
    return saved;
  }

  async #answer(request: RealRequest): Promise<Reply> {
    if (request.type === 'create') return this.#create(request.config, request.durable, request.restore);
    if (request.type === 'checkpoint')
      return { type: 'reply', ...(!this.copies.checkpointed && (await this.#copy(true))) };
    if (request.type === 'reads') {
      const { sources, segments, texts } = request;
      const names = await this.#guest.call('reads', sources, segments, texts, this.#config.limits.nestingDepth);
      return { type: 'reply', value: pack(asNames(names)) };
    }
    if (request.type === 'tools') {
      this.#config = { ...this.#config, tools: request.tools };
      await this.#guest.call('tools', request.tools);
      this.#wayBack.noteChange();
      return { type: 'reply' };
    }
    await this.#wayBack.update(request.type !== 'run');
    if (request.type === 'run') return this.#runCell(request);
    return request.type === 'get' ? this.#get(request.name) : this.#set(request.variables);
  }

  async #create(config: SandboxConfig, durable: boolean, restore: SavedState | undefined): Promise<Reply> {
    const { limits, tools } = config;
    this.#config = config;
    this.#durable = durable;
    this.#isNew = !restore;
    const interpreter = await this.#interpreters.open(config, {
      post: (notice) => this.#run?.notice(notice as CellNotice),
      ask: (wait) => this.#run!.wait(wait as Wait),
      output: (text) => this.#run?.tape?.muted || this.#run?.printing.write(withoutLongBytes(text)),
      tape: () => this.#run?.tape,
      reading: (time) => this.#run?.noteReading(time),
      stuck: () =>
        this.lose(`${limitFailure('cpuMs', limits).message} It would not stop, so its process was killed.`, true),
    });
    this.#guest = new Guest(interpreter, limits);
    if (this.closed) this.dispose();
    this.#copier = new PythonCopier(this.#guest, limits.memoryMb * 2 ** 20);
    this.#wayBack = new WayBack(interpreter);
    this.copies = new Copies(this.#copier, limits.memoryMb);
    await this.#guest.call('start', tools, limits.memoryMb * 2 ** 20, config.formerTools ?? []);
    if (!restore) return { type: 'reply', ...(await this.#copy(true)) };

    const damaged = await this.#guest.call('restore', restore.segments, restore.texts);
    this.#holdsTools = true;
    this.copies.adopt();
    this.#hidden.update((await this.#copier.begin(undefined)).hiding);
    return { type: 'reply', damaged: asNames(damaged) };
  }

  async #copy(whole: boolean): Promise<Pick<Reply, 'variables' | 'copy'>> {
    const { variables, copy, hiding } = await this.copies.restart((first) => this.#copier.begin(first), whole);
    this.#hidden.update(hiding);
    return { variables, copy };
  }

  async #goBack(): Promise<string[]> {
    this.#copier.forgetTexts();
    return this.#wayBack.go();
  }

  async #get(name: string): Promise<Reply> {
    const { limits } = this.#config;
    const refuse = ({ message }: Failure): Reply => ({
      type: 'reply',
      error: { name: 'TypeError', message: `The variable ${name} cannot be copied out of the sandbox: ${message}` },
    });
    try {
      const encoded = await this.#guest.call('get', name);
      if (typeof encoded === 'string') throw new TypeError(encoded);
      const maxBytes = Math.max(limits.resultBytes, limits.memoryMb * 2 ** 20);
      return { type: 'reply', value: encoded ? packEncoded(encoded, maxBytes) : pack(undefined) };
    } catch (error) {
      if (error instanceof FailureError) return { ...refuse(error.failure), ...(await this.#undo()) };
      return refuse(error instanceof TooLargeError ? limitFailure('resultBytes', limits) : toFailure(error));
    }
  }

  async #set(packed: Packed): Promise<Reply> {
    const variables = unpack(packed) as Record<string, unknown>;
    let encoded: Uint8Array;
    try {
      encoded = encodeValue(variables);
    } catch (error) {
      const [name] = Object.entries(variables).find(([, value]) => !isEncodable(value)) ?? [];
      const message = `The variable ${name} cannot be copied into the sandbox: ${toFailure(error).message}`;
      return { type: 'reply', error: { name: 'TypeError', message } };
    }
    try {
      if (encoded.length > this.#config.limits.memoryMb * 2 ** 20)
        return { type: 'reply', error: limitFailure('memoryMb', this.#config.limits) };
      await this.#guest.call('set', encoded);
    } catch (error) {
      if (!(error instanceof FailureError)) throw error;
      return { type: 'reply', error: error.failure, ...(await this.#undo()) };
    }
    this.#wayBack.noteChange();
    return { type: 'reply', ...(await this.#copy(true)) };
  }

  async #undo(): Promise<Pick<Reply, 'variables' | 'copy'>> {
    await this.#goBack();
    return this.#copy(false);
  }

  async #runCell(request: RunRequest): Promise<Reply> {
    const { cell } = request;
    const config = this.#config;
    this.#isNew = false;
    const { interpreter } = this.#guest;
    // A copy keeps alive what it has seen, and takes memory itself. Near the limit, the cell could fail for that.
    const isCrowded = interpreter.usedBytes > (config.limits.memoryMb * 2 ** 20) / 2 && !this.copies.checkpointed;
    if (isCrowded) await this.#guest.call('abandon');
    this.send({ type: 'started' });
    const start = performance.now();
    const run = new PythonRun({
      guest: this.#guest,
      config,
      request,
      send: this.send,
      spare: async () => !isCrowded && this.copySlice(),
      overran: (message) => this.giveUpSoon(message),
    });
    this.#run = run;
    this.#copier.borrow = (slice) => run.borrow(slice);
    const entry = await this.attend(run, () => run.execute());
    this.#run = this.#copier.borrow = undefined;
    if (entry.type === 'gone') throw new Error('gone');

    let reply: Reply;
    if (entry.type === 'returned') {
      reply = replyTo(entry.value, entry.exhausted, run.failure, config.limits);
      reply = { ...reply, ...run.tape?.end(Boolean(run.failure) || entry.value.stopped || entry.value.outOfMemory) };
      this.#holdsTools ||= Boolean(entry.value.holdsTools);
      if (!entry.value.ran && this.copies.checkpointed) return reply;
      if (entry.value.stopped) this.#copier.forgetTexts();
    } else {
      reply = {
        type: 'reply',
        error: run.failure ?? failureOf(entry, config.limits),
        notes: [],
        ...run.tape?.end(true),
      };
    }
    const mustUndo = entry.type !== 'returned' || (entry.value.full && this.#wayBack.current);
    if (mustUndo) reply.notes!.push(UNDONE, ...(await this.#goBack()));
    else this.#wayBack.noteCell(cell, performance.now() - start);

    const copied = await this.#copy(this.#durable);
    // The model does not see the result of the prelude, which is cell 0.
    if (cell > 0) reply.notes!.push(...this.#hidden.takeNotes(reply.error));
    return { ...reply, overflow: run.printing.overflow, ...copied };
  }
}

function isEncodable(value: unknown): boolean {
  try {
    return Boolean(encodeValue(value));
  } catch {
    return false;
  }
}
