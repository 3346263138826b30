// What transformed code calls (see shadow/compile). The methods at the top are on every hot path, and small enough for
// the compiler to inline.
import { ANY_HIDDEN, Aliases, type Candidates } from './aliases.js';
import { Doubts } from './doubts.js';
import { hasFields, likelyToGrow } from './growth.js';
import { Cursor, Heap, REST } from './heap.js';
import { Log, UNKNOWN_REST, type Box } from './log.js';
import { callNative, hideInputs, modelOf, type Model } from './natives.js';
import type { Note } from './notes.js';
import { OVERRIDES } from './overrides.js';
import { Awaiting, Tasks, type Coroutine, type Future } from './tasks.js';
import { MODEL, UNKNOWN, isObject, type Callable } from './unknown.js';
import type { Variable } from './copied-variables.js';

/** The progress of a loop whose further rounds only might run. */
interface DoubtfulRounds {
  guessed: number;
  withoutCalls: number;
  blurred: number;
  done: boolean;
  calls: number;
  newCalls: number;
}

/** A place in the code that writes a `#private` field, with the object that it logged last, and when. */
interface FieldSite {
  target: object | undefined;
  epoch: number;
}

/** What the runtime needs of the pass in progress. */
export interface PassState {
  maxGuesses: number;
  /** Calls made so far, and those of them that were the first of their key. */
  calls: number;
  newCalls: number;
  /** Something was made unknown only because the code is not finished. */
  unfinished: boolean;
  /** A loop that is still being written has finished its first round. */
  openLoop: boolean;
  /** That loop reads an object whose fields the rest of its body may change. */
  stateful: boolean;
  /** Which calls are made may depend on a result: there was a guess, a write, an unknown callee or an error handler. */
  dependsOnResults: boolean;
  /** A later pass will resume from a point in this one. */
  resumable: boolean;
  readClock(): unknown;
  isTool(value: unknown): boolean;
  /** Notes where an unknown arose, or what it held up. The line is that of the call being made, unless it is given. */
  note(kind: Note['kind'], name: string, line?: number): void;
  /** Called now and then. Halts the pass when its time is up. */
  poll(): void;
}

const HALT = Symbol('halt');
const TICKS_PER_POLL = 2000;
/**
 * A loop that only might go on is followed for this many rounds in a row without a call. It then gets two more rounds,
 * with all that it has changed made unknown, which show what else it may change.
 */
const MAX_ROUNDS_WITHOUT_CALLS = 8;
const BLURRED_ROUNDS = 2;
/** Recursion on unknown values never reaches its base case. Under many doubts, only so many calls are followed. */
const SHALLOW_DOUBT = 4;
const MAX_DOUBT = 300;
const MAX_DEEP_CALLS = 400;

export class Runtime {
  readonly log = new Log();
  readonly aliases: Aliases = new Aliases(this);
  readonly heap = new Heap(this.log, this.aliases);
  readonly doubts = new Doubts(this.log);
  readonly tasks = new Tasks(
    this.doubts,
    () => this.tick(),
    (value) => this.aliases.hide(value),
  );
  readonly REST = REST;
  /** The line of the call that is being made. */
  line = 0;
  readonly pass: PassState;
  #ticksLeft = TICKS_PER_POLL;
  #deepCallsLeft = MAX_DEEP_CALLS;

  constructor(pass: PassState) {
    this.pass = pass;
    this.log.onHidden = (value) => this.aliases.hide(value);
  }

  tick(): void {
    if (--this.#ticksLeft < 0) this.#poll();
  }

  /** At a function's entry: whether to give it up and return unknown. */
  enter(): boolean {
    this.tick();
    const { depth } = this.doubts;
    if (depth === 0) this.#deepCallsLeft = MAX_DEEP_CALLS;
    return depth > SHALLOW_DOUBT && (--this.#deepCallsLeft < 0 || depth > MAX_DOUBT);
  }

  anyUnknown(value: unknown): boolean {
    return value === UNKNOWN || (this.log.tainted && this.log.taints.has(value));
  }

  /** Whether converting it to a primitive could depend on an unknown. */
  convertsUnknown(value: unknown): boolean {
    return (
      typeof value === 'object' &&
      (value === UNKNOWN || (Array.isArray(value) ? this.heap.holdsUnknown(value) : this.#printsUnknown(value)))
    );
  }

  /** Whether a call can be made as it stands, which is so for most. If it changes its receiver, that is logged now. */
  direct(callee: unknown, receiver: unknown, a?: unknown, b?: unknown, c?: unknown): boolean {
    const model = (callee as { [MODEL]?: Model } | undefined)?.[MODEL];
    if (model === undefined) return true;
    if (model.scalar) return !isObject(a) && !isObject(b) && !isObject(c);
    if (!model.simple || this.log.tainted || a === UNKNOWN || b === UNKNOWN || !isObject(receiver)) return false;
    if (model.changes) this.log.saveWhole(receiver);
    return true;
  }

  put(box: Box, value: unknown): void {
    this.log.put(box, value);
  }

  get(target: unknown, key: unknown): unknown {
    return this.heap.get(target, key);
  }

  remove(target: unknown, key: unknown, candidates: Candidates = ANY_HIDDEN): unknown {
    if (target === UNKNOWN) return (this.aliases.remove(candidates, key), UNKNOWN);
    if (isObject(target) && !Array.isArray(target)) this.heap.saveOrder(target);
    return this.heap.writable(target, key) ? Reflect.deleteProperty(target as object, key as string) : UNKNOWN;
  }

  declare(variable: Variable, assignable: boolean, candidates?: Candidates): void {
    const old = variable.candidates;
    if (candidates !== old) this.log.add({ undo: () => (variable.candidates = old) });
    variable.candidates = candidates;
    variable.assignable = assignable;
    if (variable.status === 'missing' && variable.epoch === 0) this.put(variable, undefined);
  }

  typeOf({ value, epoch, status }: Variable): unknown {
    if (epoch === 0 && status === 'missing') return 'undefined';
    return value === UNKNOWN ? UNKNOWN : typeof value;
  }

  /** Whether a write to another function's local must be logged. A fresh pass makes those locals afresh. */
  logsLocals(): boolean {
    return this.doubts.depth > 0 || this.pass.resumable;
  }

  remember(read: () => unknown, write: (value: unknown) => void): void {
    const old = read();
    this.log.add({ undo: () => write(old), blur: () => Object.is(read(), old) || write(this.log.either(old, read())) });
  }

  /** Logs a `#private` field that is about to be written. Only code in its class can reach it, hence the accessors. */
  saveField(
    site: FieldSite,
    target: object,
    read: (target: object) => unknown,
    write: (target: object, value: unknown) => void,
  ): void {
    site.target = target;
    site.epoch = this.log.epoch;
    if (!this.log.isUnsaved(target, site)) return;
    this.remember(
      () => read(target),
      (value) => write(target, value),
    );
  }

  /** The value of a `#private` member, unless nothing is known of its object's contents. A method stays callable. */
  field(target: object, value: unknown): unknown {
    return typeof value !== 'function' && this.log.taints.get(target) === 'all' ? this.aliases.hide(value) : value;
  }

  apply(callee: unknown, receiver: unknown, args: unknown[]): unknown {
    const model = modelOf(callee);
    if (callee === UNKNOWN || this.anyUnknown(args)) return this.#applyUnknown(callee, model, receiver, args);
    if (!model) return Reflect.apply(callee as Callable, receiver, args);
    const overridden = OVERRIDES[model.name]?.(this, receiver, args);
    return overridden
      ? this.#overridden(model, receiver, args, overridden[0])
      : callNative(this, model, receiver, args, (passed) => Reflect.apply(callee as Callable, receiver, passed));
  }

  /** A function that is itself unknown is being called. It may turn out to call a tool. */
  callsUnknown(): void {
    this.pass.dependsOnResults = true;
    this.pass.note('callee', '');
  }

  /** Gives a value of the built-in `name`, which is unknown unless the real run has shown it. */
  unknowable(name: string, value: unknown = UNKNOWN): unknown {
    if (value === UNKNOWN) this.pass.note('value', name);
    return value;
  }

  construct(callee: unknown, args: unknown[]): unknown {
    if (callee === UNKNOWN || this.anyUnknown(args)) return this.#applyUnknown(UNKNOWN, undefined, undefined, args);
    const model = modelOf(callee);
    const invoke = (passed: unknown[]): unknown => Reflect.construct(callee as Callable, passed);
    if (!model) return invoke(args);
    const overridden = OVERRIDES[model.name]?.(this, undefined, args);
    return overridden
      ? this.#overridden(model, undefined, args, overridden[0])
      : callNative(this, model, undefined, args, invoke);
  }

  /** A callback that is handed to something unknown may be called any number of times, with anything. */
  exploreCallbacks(args: unknown[]): void {
    for (const callback of args) {
      if (typeof callback !== 'function' || modelOf(callback)) continue;
      for (let round = 0; round < BLURRED_ROUNDS; round++)
        this.doubts.explore(() => this.aliases.hide(callback(UNKNOWN, UNKNOWN, UNKNOWN)));
    }
  }

  iterate(source: unknown): Cursor {
    return new Cursor(this.log, this.aliases, source);
  }

  keysIn(source: unknown): unknown {
    const keys: string[] = [];
    for (const key in source as object) keys.push(key);
    return this.anyUnknown(source) ? UNKNOWN : keys;
  }

  toArray(source: unknown, limit?: number, into?: unknown[]): unknown[] {
    return this.heap.toArray(source, () => this.tick(), limit, into);
  }

  concat(parts: unknown[]): unknown[] {
    const result: unknown[] = [];
    for (const part of parts) {
      if (!this.anyUnknown(result)) this.toArray(part, Infinity, result);
      else if (part !== UNKNOWN) this.aliases.hideParts(part);
    }
    return result;
  }

  /** For an array pattern: `count` elements, then the rest. */
  take(source: unknown, count: number, rest: boolean): unknown[] {
    if (!rest && Array.isArray(source) && !this.anyUnknown(source)) return source;
    const list = this.toArray(source, rest ? Infinity : count);
    const elements = Array.from({ length: count }, (_, index) => this.get(list, index));
    return [...elements, this.anyUnknown(list) ? this.heap.withRest(list.slice(count)) : list.slice(count)];
  }

  /** For the rest of an object pattern. */
  without(source: unknown, keys: unknown[]): unknown {
    if (this.anyUnknown(source) || keys.includes(UNKNOWN)) return this.aliases.hideParts(source);
    return Object.fromEntries(Object.entries(source as object).filter(([key]) => !keys.includes(key)));
  }

  /** Compares the length of an array whose rest is unknown, if every length that it may have gives the same answer. */
  compareLength(list: unknown, other: unknown, compare: (length: number, other: number) => boolean): unknown {
    const least = this.heap.frontOf(list)?.length;
    if (least === undefined || typeof other !== 'number') return UNKNOWN;
    const answers = new Set([least, Math.max(least, other), Infinity].map((length) => compare(length, other)));
    return answers.size === 1 ? answers.has(true) : UNKNOWN;
  }

  /** At the start of a round that only might run. Rounds are guessed at for as long as they find new calls. */
  doubtfulRound(previous: DoubtfulRounds | undefined, entry: number): DoubtfulRounds {
    const { calls, newCalls, maxGuesses } = this.pass;
    const rounds = previous ?? { guessed: 0, withoutCalls: 0, blurred: 0, done: false, calls, newCalls: newCalls - 1 };
    const foundNewCall = newCalls > rounds.newCalls;
    rounds.withoutCalls = foundNewCall ? 0 : rounds.withoutCalls + 1;
    const mayFindOneYet = calls === rounds.calls && entry === 0 && rounds.withoutCalls <= MAX_ROUNDS_WITHOUT_CALLS;
    if (rounds.blurred > 0 || ++rounds.guessed > maxGuesses || !(foundNewCall || mayFindOneYet)) {
      rounds.done = ++rounds.blurred > BLURRED_ROUNDS;
      this.doubts.blurSince(entry);
    }
    return Object.assign(rounds, { calls, newCalls });
  }

  awaiting(value: unknown): Awaiting {
    return new Awaiting(value);
  }

  async(coroutine: Coroutine): Future {
    return this.tasks.async(coroutine);
  }

  asyncGenerator(coroutine: Coroutine): unknown {
    return this.tasks.asyncGenerator(coroutine);
  }

  *delegate(source: unknown): Coroutine {
    const cursor = this.iterate(source);
    const isAsync = isObject(source) && Symbol.asyncIterator in source;
    for (let more; (more = isAsync ? cursor.accept(yield new Awaiting(cursor.step())) : cursor.next());)
      yield more === UNKNOWN ? REST : cursor.value;
    return cursor.value;
  }

  /** Gives the unknown that replaces a value which unfinished code may yet change. */
  unfinished(value?: unknown): unknown {
    this.pass.unfinished = true;
    return this.aliases.hide(value);
  }

  /** An open loop or callback reads this top-level variable, and may go on to change it. */
  mayChange(variable: Variable, grows: boolean): void {
    if (variable.assignable && variable.value !== UNKNOWN) this.put(variable, this.unfinished(variable.value));
    else if (!variable.builtIn || variable.epoch !== 0) this.mayGrow(() => variable.value, grows);
  }

  /** An open loop or callback reads this value. `grows` says that it already adds to it. */
  mayGrow(read: () => unknown, grows: boolean): void {
    const value = read();
    if (typeof value !== 'object' || value === null || this.anyUnknown(value)) return;
    this.pass.stateful ||= hasFields(value);
    for (const container of likelyToGrow(value, grows)) {
      this.unfinished();
      this.log.taint(container, UNKNOWN_REST);
    }
  }

  halt(): never {
    this.doubts.halted = true;
    this.#ticksLeft = -1;
    throw HALT;
  }

  checkHalt(): void {
    if (this.doubts.halted) throw HALT;
  }

  #poll(): void {
    this.checkHalt();
    this.#ticksLeft = TICKS_PER_POLL;
    this.pass.poll();
  }

  /** A plain object prints as `[object Object]` whatever it holds. Anything else may print its contents. */
  #printsUnknown(value: object | null): boolean {
    return value !== null && value.toString !== Object.prototype.toString && this.heap.holdsUnknown(value);
  }

  #overridden(model: Model, receiver: unknown, args: unknown[], result: unknown): unknown {
    if (this.anyUnknown(result) && !model.name.startsWith('Function#')) hideInputs(this, model, receiver, args);
    return result;
  }

  #applyUnknown(callee: unknown, model: Model | undefined, receiver: unknown, args: unknown[]): unknown {
    if (model) hideInputs(this, model, receiver, args);
    else this.aliases.hideAll(args);
    if (model?.name === 'Array#push' && !this.anyUnknown(receiver)) {
      this.apply(callee, receiver, [...args]);
      this.heap.withRest(receiver as unknown[]);
    } else if (model?.changes && model.name !== 'Array#push' && isObject(receiver)) this.log.taint(receiver, 'all');
    else if (typeof callee === 'function' && !model)
      this.doubts.explore(() =>
        this.aliases.hide(Reflect.apply(callee, receiver, [...args, UNKNOWN, UNKNOWN, UNKNOWN])),
      );
    this.exploreCallbacks(args);
    return UNKNOWN;
  }
}
