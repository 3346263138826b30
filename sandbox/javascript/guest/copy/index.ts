// Copies the real isolate's state, in slices, from a second context in that isolate.
//
// Two closures may share a variable, and no reflection says so. So while a slice runs, each assignable variable that
// the copy has met holds its own `Capture`: a closure that reads one back shares it. No model code runs meanwhile,
// and the values are put back before the slice returns.
import type { CopyProgress, VariableKind, Slice, SliceResult } from '../../../process/state.js';
import type { Subject } from '../real/index.js';
import { Builtins } from './builtins.js';
import { Probes } from './promises.js';
import { Capture, LOST, Shapes } from './shapes.js';
import { Texts } from './texts.js';
import { SegmentWriter, type Ledger } from './writer.js';

export interface Beginning {
  /** The kinds that changed. */
  declared: [string, VariableKind][];
  /** The last cell may have changed a built-in or a tool. */
  patches: boolean;
  first?: Slice;
}

export interface Begun {
  variables: [string, VariableKind][];
  /** The variables that have the name of a tool or a global. */
  hiding: string[];
  lateRejections: string[];
  result?: SliceResult;
}

/** What one more variable costs beyond its text. */
const CHARS_PER_VARIABLE = 64;
const STEPS_PER_CLOCK_CHECK = 32;

export class Copier {
  readonly #subject: Subject;
  readonly #builtins = new Builtins();
  readonly #texts = new Texts();
  readonly #probes: Probes;
  readonly #memoryBytes: number;
  #patches = false;
  #changed: string[] = [];
  #waiting = false;
  #overflow: string | undefined;
  /** How much of `#chars` is parts of texts. */
  #textChars = 0;
  #kinds = new Map<string, VariableKind>();
  #writers = new Map<string, SegmentWriter>();
  #marked: [capture: Capture, saved: unknown][] = [];
  #ledger: Ledger | undefined;
  #chars = 0;

  /** A copy may have as many characters as the isolate may have bytes. */
  constructor(subject: Subject, memoryBytes: number) {
    this.#subject = subject;
    this.#memoryBytes = memoryBytes;
    this.#probes = new Probes(subject);
    this.#builtins.add(subject.roots);
    subject.onWeb = (web) => this.#builtins.add(web);
    subject.toolbox.onFunction = (name, call) => this.#builtins.addTool(name, call);
    for (const [name, call] of Object.entries(subject.toolbox.functions)) this.#builtins.addTool(name, call as object);
  }

  /** Starts a new copy, and makes its `first` slice. */
  begin({ declared, patches, first }: Beginning): Begun {
    const { variables, roots } = this.#subject;
    const kinds = new Map([...this.#kinds, ...declared]);
    this.#kinds = new Map(Object.keys(variables.names()).map((name) => [name, kinds.get(name) ?? 'global']));
    // A function that an earlier cell declared may do the patching.
    this.#patches ||= patches;
    if (this.#patches) this.#changed = this.#builtins.changes();
    this.#texts.begin();
    this.#release();
    return {
      variables: [...this.#kinds],
      hiding: [...this.#kinds.keys()].filter((name) => name in roots || name in (roots.tools as object)),
      lateRejections: this.#probes.takeLateRejections(),
      result: first && this.slice(first),
    };
  }

  /** Gives up the copy in progress. Returns the texts that the host can free. */
  abandon(): number[] {
    this.#release();
    this.#texts.abandon();
    return this.#texts.takeDropped();
  }

  /** Frees what the copy in progress holds. */
  #release(): void {
    this.#writers = new Map();
    this.#marked = [];
    this.#ledger = undefined;
    this.#chars = this.#textChars = 0;
    this.#overflow = undefined;
  }

  slice({ names, maxMs, maxChars, pristine }: Slice): SliceResult {
    const progress: CopyProgress = { pieces: [], textParts: [], droppedTexts: [], complete: false };
    const before = this.#chars;
    this.#waiting = false;
    this.#probes.startSlice(pristine);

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

    const written = this.#chars - before;
    let chars = this.#chars - this.#textChars;
    for (const writer of this.#writers.values()) chars += writer.queuedChars;
    progress.complete = finished && !names && pristine;
    if (progress.complete) {
      this.#texts.checkpoint();
      progress.changed = this.#changed;
      this.#release();
    }
    progress.droppedTexts = this.#texts.takeDropped();
    return { progress, finished, chars, written, waiting: this.#waiting, overflow: this.#overflow };
  }

  #copy(names: Set<string>, progress: CopyProgress, deadline: number, maxChars: number): boolean {
    let steps = 0;
    for (const name of names) {
      if (!this.#kinds.has(name)) continue;
      const writer = this.#writerOf(name);
      const fresh = !writer.done;
      while (!writer.done && this.#chars < maxChars) {
        const parts = progress.textParts.length;
        const written = writer.step(progress);
        this.#chars += written;
        if (progress.textParts.length > parts) this.#textChars += written;
        if (this.#chars - this.#textChars + this.#texts.usedChars > this.#memoryBytes) this.#overflow = name;
        if ((this.#waiting = writer.waiting) || this.#overflow !== undefined) break;
        if ((written > 1000 || ++steps % STEPS_PER_CLOCK_CHECK === 0) && Date.now() >= deadline) break;
      }
      if (fresh) writer.flush(progress);
      if (!writer.done || this.#overflow !== undefined) return false;
      for (const dependency of writer.dependencies) names.add(dependency);
    }
    return true;
  }

  #writerOf(name: string): SegmentWriter {
    let writer = this.#writers.get(name);
    if (writer) return writer;
    this.#ledger ??= {
      shapes: new Shapes(this.#subject, this.#builtins, this.#probes, this.#memoryBytes),
      probes: this.#probes,
      maxString: this.#memoryBytes,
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
