// Python talks to its process by writing to file descriptors that no file has. Unlike Pyodide's proxies, that leaves
// nothing outside linear memory, so an image can be copied freely. sptc_common/host.py is the other end.
import { TapedClock, type ClockTrack, type Taping } from '../../../process/taped-clock.js';
import { createClock } from './clock.js';
import type { Emscripten, Imports } from './emscripten.js';
import { wrap } from './imports.js';

/** The functions of the process. */
export interface Wires {
  /** Returns at once. */
  post(kind: Notice, payload: Uint8Array | number): void;
  /** As `post`, but waits until the process has taken it, so that notices cannot pile up there. */
  postAndWait(kind: Notice, payload: Uint8Array | number): void;
  /** The isolate's thread sleeps until the answer comes. */
  ask(message: Uint8Array): Uint8Array;
  random(length: number): Uint8Array;
  clock: ClockTrack;
}

export type Notice = 'message' | 'output' | 'reading';

const PORT = { post: 5000, ask: 5001, inbox: 5002, result: 5003, clock: 5004, status: 5005, stopwatch: 5006 };
const UNKNOWN_FILE_TYPE = 0;
const REAL_TIME = 0;
/** The clock of a thread's CPU time, which here is one more monotonic clock, and is left to the runtime. */
const OWN_CLOCK = 3;
/** After so much in one entry, output goes in batches, and all notices wait for the process. */
const EAGER_BYTES = 256_000;
const BATCH_BYTES = 64_000;
/** What a notice counts for, apart from its bytes. */
const NOTICE_BYTES = 100;
const MAX_RANDOM_BYTES = 65_536;

export class Ports {
  /** What Python gave as the result of this entry. */
  result: Uint8Array | undefined;
  #module!: Emscripten;
  readonly #wires: Wires;
  readonly #status: () => number[];
  readonly #tape: TapedClock;
  #now = createClock();
  #begunAt = 0;
  #inbox: Uint8Array = new Uint8Array();
  #postedBytes = 0;
  #batch: Uint8Array[] = [];
  #batchBytes = 0;
  /** The times that the next readings of the clock give, and how many after those are reported. */
  #script: number[] = [];
  #toReport = 0;
  #unscripted = 0;
  #awaitsReading = false;

  constructor(imports: Imports, wires: Wires, status: () => number[]) {
    this.#wires = wires;
    this.#status = status;
    this.#tape = new TapedClock(wires.clock);
    wrap(imports, 'fd_write', (write, fd: number, vectors: number, count: number, written: number) => {
      if (fd !== 1 && fd !== 2 && fd < PORT.post) return write(fd, vectors, count, written);
      const bytes = this.#gather(vectors, count);
      const answer = this.#write(fd, bytes);
      this.#module.HEAPU32[written >>> 2] = answer;
      return 0;
    });
    wrap(imports, 'fd_read', (read, fd: number, vectors: number, count: number, taken: number) => {
      if (fd !== PORT.inbox) return read(fd, vectors, count, taken);
      const { HEAPU8, HEAPU32 } = this.#module;
      const bytes = this.#inbox.subarray(0, HEAPU32[(vectors >>> 2) + 1]);
      HEAPU8.set(bytes, HEAPU32[vectors >>> 2]);
      HEAPU32[taken >>> 2] = bytes.length;
      this.#inbox = new Uint8Array();
      return 0;
    });
    // Emscripten makes terminals of the standard streams, and Python would colour what it prints to them.
    wrap(imports, 'fd_fdstat_get', (describe, fd: number, status: number) => {
      const errno = describe(fd, status);
      if (errno === 0 && fd <= 2) this.#module.HEAPU8[status >>> 0] = UNKNOWN_FILE_TYPE;
      return errno;
    });
    wrap(imports, 'clock_time_get', (_, clock: number, _precision: bigint, time: number) => {
      if (clock !== REAL_TIME && clock !== OWN_CLOCK) this.#report(undefined);
      const nanoseconds = BigInt(Math.round((clock === REAL_TIME ? this.#readClock() : this.#now()) * 1000)) * 1000n;
      new DataView(this.#module.HEAPU8.buffer).setBigInt64(time >>> 0, nanoseconds, true);
      return 0;
    });
    imports.emscripten_date_now = () => this.#readClock();
    wrap(imports, 'random_get', (_, start: number, length: number) => {
      for (let done = 0; done < length; done += MAX_RANDOM_BYTES)
        this.#module.HEAPU8.set(wires.random(Math.min(length - done, MAX_RANDOM_BYTES)), (start >>> 0) + done);
      return 0;
    });
  }

  attach(module: Emscripten): void {
    this.#module = module;
  }

  begin(message: Uint8Array, taping: Taping): void {
    const latest = this.#now();
    this.#begunAt = Date.now();
    this.#tape.start(taping);
    // Each reading depends on the one before, so a tape starts with that.
    this.#now = createClock(() => this.#tape.read(Date.now()), this.#tape.read(latest));
    this.#inbox = message;
    this.result = undefined;
    this.#script = [];
    this.#awaitsReading = false;
    this.#postedBytes = this.#toReport = this.#unscripted = 0;
  }

  end(): void {
    this.flush();
    this.#tape.flush();
    this.#tape.start('off');
  }

  flush(): void {
    if (this.#batch.length === 0) return;
    const output = concatenate(this.#batch);
    this.#batch = [];
    this.#batchBytes = 0;
    this.#post('output', output);
  }

  /** Returns what `os.write` will: for a port that answers, a number. */
  #write(fd: number, bytes: Uint8Array): number {
    if (fd < PORT.post) {
      this.#batch.push(bytes);
      this.#batchBytes += bytes.length + 1;
      if (this.#postedBytes < EAGER_BYTES || this.#batchBytes > BATCH_BYTES) this.flush();
      return bytes.length;
    }
    if (fd === PORT.inbox) return this.#inbox.length;
    if (fd === PORT.status) return [this.#unscripted, ...this.#status()][bytes[0]!] ?? 0;
    if (fd === PORT.stopwatch) return Math.max(0, Date.now() - this.#begunAt) % 2 ** 31;
    if (fd === PORT.result) this.result = bytes;
    else if (fd === PORT.clock) this.#setScript(new Float64Array(bytes.buffer));
    else this.flush();
    if (fd === PORT.post) this.#post('message', bytes);
    if (fd !== PORT.ask) return 0;
    this.#tape.flush();
    this.#inbox = this.#wires.ask(bytes);
    this.#postedBytes = 0;
    return this.#inbox.length;
  }

  #post(kind: Notice, payload: Uint8Array | number): void {
    this.#postedBytes += NOTICE_BYTES + (typeof payload === 'number' ? 0 : payload.length);
    this.#wires[this.#postedBytes < EAGER_BYTES ? 'post' : 'postAndWait'](kind, payload);
  }

  #setScript([toReport = 0, ...script]: Float64Array): void {
    this.#script = script;
    this.#toReport = toReport;
    this.#awaitsReading ||= toReport > 0;
  }

  #readClock(): number {
    if (this.#script.length > 0) return this.#script.shift()!;
    const time = this.#now();
    this.#unscripted++;
    this.#report(this.#toReport-- > 0 ? time : undefined);
    return time;
  }

  #report(time: number | undefined): void {
    if (time !== undefined || this.#awaitsReading) this.#post('reading', time ?? NaN);
    this.#awaitsReading = false;
  }

  #gather(vectors: number, count: number): Uint8Array {
    const { HEAPU8, HEAPU32 } = this.#module;
    const parts = Array.from({ length: count }, (_, i) => {
      const start = HEAPU32[(vectors >>> 2) + 2 * i]!;
      return HEAPU8.subarray(start, start + HEAPU32[(vectors >>> 2) + 2 * i + 1]!);
    });
    return concatenate(parts);
  }
}

function concatenate(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
