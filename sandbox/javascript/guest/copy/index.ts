// Copies the real isolate's state, in slices, from a second context in that isolate.
//
// Two closures may share a variable, and no reflection says so. So while a slice runs, each assignable variable that
// the copy has met holds its own `Capture`: a closure that reads one back shares it. No model code runs meanwhile,
// and the values are put back before the slice returns.
import type { CopyProgress, VariableKind } from '../../../process/state.js';
import type { Subject } from '../real/index.js';
import { Builtins } from './builtins.js';
import { Capture, LOST, Shapes } from './shapes.js';
import { Texts } from './texts.js';
import { SegmentWriter, type Ledger } from './writer.js';

export interface Slice {
  /** The variables to copy, with all that they depend on. Default: every one. */
  names?: string[];
  maxMs: number;
  maxChars: number;
  /** No cell has run since `begin`, so that a whole copy is a checkpoint. */
  pristine: boolean;
}

export interface SliceResult {
  progress: CopyProgress;
  /** The variables that were asked for are copied. */
  finished: boolean;
  /** The least that the copy will come to. Texts do not count: the next copy will not send them again. */
  chars: number;
}

/** What one more variable costs beyond its text. */
const CHARS_PER_VARIABLE = 64;
const STEPS_PER_CLOCK_CHECK = 32;

export class Copier {
  readonly #subject: Subject;
  readonly #builtins = new Builtins();
  readonly #texts = new Texts();
  #hasWeb = false;
  #kinds = new Map<string, VariableKind>();
  #writers = new Map<string, SegmentWriter>();
  #marked: [capture: Capture, saved: unknown][] = [];
  #ledger: Ledger | undefined;
  #chars = 0;

  constructor(subject: Subject) {
    this.#subject = subject;
    this.#builtins.add(subject.roots);
  }

  /** Starts a new copy, and makes its `first` slice. `declared` gives the kinds that changed. */
  begin({ declared, first }: { declared: [string, VariableKind][]; first?: Slice }): {
    variables: [string, VariableKind][];
    result?: SliceResult;
  } {
    const kinds = new Map([...this.#kinds, ...declared]);
    this.#kinds = new Map(
      Object.keys(this.#subject.variables.names()).map((name) => [name, kinds.get(name) ?? 'global']),
    );
    this.#texts.begin();
    this.release();
    return { variables: [...this.#kinds], result: first && this.slice(first) };
  }

  /** Frees what the copy in progress holds. */
  release(): void {
    this.#writers = new Map();
    this.#marked = [];
    this.#ledger = undefined;
    this.#chars = 0;
  }

  slice({ names, maxMs, maxChars, pristine }: Slice): SliceResult {
    const progress: CopyProgress = { pieces: [], textParts: [], droppedTexts: [], complete: false };
    if (this.#subject.web && !this.#hasWeb) this.#builtins.add(this.#subject.web);
    this.#hasWeb = Boolean(this.#subject.web);

    for (const entry of this.#marked) {
      entry[1] = entry[0].read();
      entry[0].write(entry[0]);
    }
    let finished: boolean;
    try {
      finished = this.#copy(new Set(names ?? this.#kinds.keys()), progress, Date.now() + maxMs, this.#chars + maxChars);
    } finally {
      for (const [capture, saved] of this.#marked) capture.write(saved);
    }

    for (const [, part] of progress.textParts) this.#chars -= part.length;
    let chars = this.#chars;
    for (const writer of this.#writers.values()) chars += writer.queuedChars;
    progress.complete = finished && !names && pristine;
    if (progress.complete) {
      this.#texts.checkpoint();
      this.release();
    }
    progress.droppedTexts = this.#texts.takeDropped();
    return { progress, finished, chars };
  }

  #copy(names: Set<string>, progress: CopyProgress, deadline: number, maxChars: number): boolean {
    let steps = 0;
    for (const name of names) {
      if (!this.#kinds.has(name)) continue;
      const writer = this.#writerOf(name);
      const fresh = !writer.done;
      while (!writer.done && this.#chars < maxChars) {
        const written = writer.step(progress);
        this.#chars += written;
        if ((written > 1000 || ++steps % STEPS_PER_CLOCK_CHECK === 0) && Date.now() >= deadline) break;
      }
      if (fresh) writer.flush(progress);
      if (!writer.done) return false;
      for (const dependency of writer.dependencies) names.add(dependency);
    }
    return true;
  }

  #writerOf(name: string): SegmentWriter {
    let writer = this.#writers.get(name);
    if (writer) return writer;
    this.#ledger ??= {
      shapes: new Shapes(this.#subject, this.#builtins),
      builtins: this.#builtins,
      texts: this.#texts,
      ids: new Map(),
      owners: [],
      canonical: (capture) => this.#canonical(capture),
    };
    const property = this.#subject.variables.read(name);
    const value: unknown = property && Object.hasOwn(property, 'value') ? property.value : LOST;
    this.#writers.set(name, (writer = new SegmentWriter(name, this.#kinds.get(name)!, value, this.#ledger)));
    this.#chars += CHARS_PER_VARIABLE;
    return writer;
  }

  #canonical(capture: Capture): Capture {
    if (!capture.assignable) return capture;
    const held = capture.read();
    if (Capture.is(held)) return held;
    this.#marked.push([capture, held]);
    capture.write(capture);
    return capture;
  }
}
