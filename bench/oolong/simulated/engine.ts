// A model of a serving engine with continuous batching. A request takes `firstTokenMs` to arrive, then waits in line
// for one of `batchSize` places. There it has work to do, measured in milliseconds on an idle engine: its prompt's
// prefill, then its output token by token. Every other request in the batch slows that work by `slowdown`.
//
// The engine has no clock. Whoever drives it says what time it is, so the same model serves HTTP in real time and
// computes the limit in no time at all.

export interface EngineModel {
  firstTokenMs: number;
  prefillTokensPerSecond: number;
  /** How fast the root model decodes when it is alone. */
  tokensPerSecond: number;
  subTokensPerSecond: number;
  batchSize: number;
  slowdown: number;
}

export interface EngineRequest {
  model: 'root' | 'sub';
  promptChars: number;
  /** Lengths of the output, ascending. The last is all of it. */
  marks: readonly number[];
  /** Called when the output has reached `marks[index]`. It must not call the engine. */
  onMark(index: number): void;
}

interface Job {
  request: EngineRequest;
  arrival: number;
  /** The work needed to reach each mark. */
  targets: number[];
  reached: number;
  work: number;
}

export const CHARS_PER_TOKEN = 4;
const EPSILON_MS = 1e-6;

export class Engine {
  now = 0;
  readonly #model: EngineModel;
  /** In order of arrival. Of those that have arrived, the first `batchSize` are the batch. */
  #jobs: Job[] = [];

  constructor(model: EngineModel) {
    this.#model = model;
  }

  submit(request: EngineRequest): void {
    const { firstTokenMs, prefillTokensPerSecond, tokensPerSecond, subTokensPerSecond } = this.#model;
    const ms = (chars: number, rate: number): number => (chars / CHARS_PER_TOKEN / rate) * 1000;
    const prefill = ms(request.promptChars, prefillTokensPerSecond);
    const rate = request.model === 'root' ? tokensPerSecond : subTokensPerSecond;
    const targets = request.marks.map((mark) => prefill + ms(mark, rate));
    this.#jobs.push({ request, arrival: this.now + firstTokenMs, targets, reached: 0, work: 0 });
  }

  /** Frees the request's place at once. */
  cancel(request: EngineRequest): void {
    this.#jobs = this.#jobs.filter((job) => job.request !== request);
  }

  /** When something next happens. Infinity on an idle engine. */
  next(): number {
    const { batch, stretch } = this.#batch();
    const arrival = this.#jobs.find((job) => job.arrival > this.now)?.arrival ?? Infinity;
    return Math.min(arrival, ...batch.map((job) => this.now + (job.targets[job.reached]! - job.work) * stretch));
  }

  advance(time: number): void {
    do this.#step(Math.min(time, this.next()));
    while (this.next() <= time || this.now < time);
  }

  #batch(): { batch: Job[]; stretch: number } {
    const batch = this.#jobs.slice(0, this.#model.batchSize).filter((job) => job.arrival <= this.now);
    return { batch, stretch: 1 + this.#model.slowdown * (batch.length - 1) };
  }

  #step(time: number): void {
    const { batch, stretch } = this.#batch();
    const work = (time - this.now) / stretch;
    this.now = time;
    for (const job of batch) {
      job.work += work;
      while ((job.targets[job.reached] ?? Infinity) <= job.work + EPSILON_MS) job.request.onMark(job.reached++);
      if (job.reached === job.targets.length) this.cancel(job.request);
    }
  }
}
