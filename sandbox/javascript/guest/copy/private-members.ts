// Reads #private members, through the readers that the real transform puts in their classes (see syntax/privates.ts).
import { unmark } from '../../common/marks.js';
import type { Subject } from '../real/index.js';
import type { PrivateReader } from '../real/tags.js';
import { isPrimitive, own, sourceOf } from './reflect.js';

/** A class, and the values of the private fields that it gave to one object. */
export type Branding = [owner: object, values: unknown[]];

export class Privates {
  /** The private methods that have been seen: the class, the name, and an object that has the method. */
  readonly methods = new Map<unknown, unknown[]>();
  readonly #subject: Subject;

  constructor(subject: Subject) {
    this.#subject = subject;
  }

  /** For an instance, base class first. For a class, its static members. */
  of(target: unknown): Branding[] {
    const brandings: Branding[] = [];
    for (const owner of this.#classesOf(target)) {
      if (typeof target === 'function' && owner !== target) continue;
      const members = this.#readerOf(owner)!(target as object, owner === target);
      if (!members) continue;
      const [fields, methods] = members;
      for (const name of Object.keys(methods)) this.methods.set(methods[name], [owner, name, target]);
      brandings.unshift([owner, Array.from({ length: fields.length }, (_, index) => fields[index])]);
    }
    return brandings;
  }

  /** The class whose private names an arrow function uses, given its `this`. */
  homeOf(source: string, self: unknown): object | undefined {
    const classes = this.#classesOf(self);
    if (classes.length === 1) return classes[0];
    return classes.find((owner) => unmark(sourceOf(owner)).includes(source));
  }

  #classesOf(target: unknown): object[] {
    const classes: object[] = [];
    for (let link = target as object; !isPrimitive(link); link = Object.getPrototypeOf(link) as object) {
      if (this.#subject.tagOf(link) === null) break;
      const owner = typeof link === 'function' ? link : own(link, 'constructor');
      if (typeof owner === 'function' && this.#readerOf(owner) && !classes.includes(owner)) classes.push(owner);
    }
    return classes;
  }

  #readerOf(owner: object): PrivateReader | undefined {
    return this.#subject.readerOf(owner);
  }
}
