// Finds out how promises have settled. Nothing tells that at once, so the copier gives a promise handlers of its own,
// ends its slice, and has the answer in the next one. Promises cost nothing until a copy meets one.
import type { Subject } from '../real/index.js';
import { isPrimitive, own } from './reflect.js';

export interface Probe {
  state: 'pending' | 'fulfilled' | 'rejected';
  result?: unknown;
  /** The slice in which the promise was given its handlers. */
  slice: number;
}

const MAX_MESSAGE_CHARS = 500;
const MAX_LATE_REJECTIONS = 5;

export class Probes {
  readonly #probes = new WeakMap<object, Probe>();
  readonly #subject: Subject;
  readonly #native: object;
  readonly #species: unknown;
  /** The program's own, as it was at the start. V8 lets no other context's `then` work on its promises. */
  readonly #then: Promise<unknown>['then'];
  #slice = 0;
  #mayProbe = false;
  /** The promises that had settled when they were probed are still answering. */
  #open = false;
  readonly #late: string[] = [];

  constructor(subject: Subject) {
    this.#subject = subject;
    this.#native = subject.roots.Promise as object;
    this.#species = this.#speciesGetter();
    this.#then = (this.#native as PromiseConstructor).prototype.then;
  }

  /** A handler would hide an unhandled rejection, so no promise is given one while a cell is running. */
  startSlice(betweenCells: boolean): void {
    this.#slice++;
    this.#mayProbe = betweenCells;
    this.#open = false;
  }

  /** `undefined` if there is no way to tell without running model code. */
  of(promise: object): Probe | undefined {
    const known = this.#probes.get(promise);
    if (known || !this.#mayProbe || !this.#isOrdinary(promise)) return known;
    const probe: Probe = { state: 'pending', slice: this.#slice };
    // This runs after the handlers of the promises that have settled already.
    const close = (): void => void (this.#open = false);
    Reflect.apply(this.#then, promise, [
      (result: unknown) => void Object.assign(probe, { state: 'fulfilled', result }),
      (result: unknown) => {
        Object.assign(probe, { state: 'rejected', result });
        if (!this.#open && this.#late.length < MAX_LATE_REJECTIONS) this.#late.push(this.#describe(result));
      },
    ]);
    if (!this.#open) void Promise.resolve().then().then(close);
    this.#open = true;
    this.#probes.set(promise, probe);
    return probe;
  }

  isAnswered(probe: Probe): boolean {
    return probe.slice < this.#slice;
  }

  /** The messages of rejections that came after the probe, which keeps them from being seen as unhandled. */
  takeLateRejections(): string[] {
    return this.#late.splice(0);
  }

  #describe(error: unknown): string {
    const readable = !isPrimitive(error) && this.#subject.tagOf(error as object) !== null;
    const message = readable ? own(error as object, 'message') : error;
    return typeof message === 'string' ? message.slice(0, MAX_MESSAGE_CHARS) : 'something that is not an Error';
  }

  #isOrdinary(promise: object): boolean {
    const prototype = own(this.#native, 'prototype') as object;
    return (
      Object.getPrototypeOf(promise) === prototype &&
      !Object.hasOwn(promise, 'constructor') &&
      own(prototype, 'constructor') === this.#native &&
      this.#speciesGetter() === this.#species
    );
  }

  #speciesGetter(): unknown {
    return Object.getOwnPropertyDescriptor(this.#native, Symbol.species)?.get;
  }
}
