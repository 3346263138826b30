// The restorer's way into the classes with private members that it has made again. See syntax/privates.ts.
import { evaluate } from './environment.js';

/** What such a class hands over as it is defined. */
interface Inside {
  derived: boolean;
  write(target: object, values: unknown[]): void;
  /** Evaluates code where the class's private names can be used. */
  evaluate(code: string): unknown;
}

export class Hatch {
  /** While this is set, those classes run neither their constructors nor their initialisers. */
  blank = false;
  readonly #insides = new Map<object, Inside>();
  /** What each piece of code evaluated to, at the top level or inside a class. */
  readonly #makers = new Map<object | undefined, Map<string, unknown>>();

  open(owner: object, inside: Inside): void {
    this.#insides.set(owner, inside);
  }

  /** Evaluates what `Services.compile` gave, inside the class `home` if there is one. */
  evaluate(code: string, home: object | undefined): unknown {
    const makers = this.#makers.get(home) ?? new Map<string, unknown>();
    this.#makers.set(home, makers);
    if (!makers.has(code)) {
      const outer = home ? this.#insides.get(home)!.evaluate(code) : evaluate(code);
      makers.set(code, (outer as (hatch: Hatch) => unknown)(this));
    }
    return makers.get(code);
  }

  /** Gives an empty object the private members of a class. A base class makes an object of its own instead. */
  brand(target: object, owner: object): object {
    const { derived } = this.#insides.get(owner)!;
    const parent = Object.getPrototypeOf(owner) as object;
    const keys = new Set(Reflect.ownKeys(target));
    // `super()` then gives the class this object, and runs nothing else.
    if (derived) {
      Object.setPrototypeOf(owner, function () {
        return target;
      });
    }
    this.blank = true;
    try {
      const made = new (owner as new () => object)();
      for (const key of Reflect.ownKeys(made)) if (!keys.has(key)) Reflect.deleteProperty(made, key);
      return made;
    } finally {
      this.blank = false;
      if (derived) Object.setPrototypeOf(owner, parent);
    }
  }

  write(target: object, owner: object, values: unknown[]): void {
    this.#insides.get(owner)?.write(target, values);
  }

  method(owner: object, name: string, holder: object): unknown {
    return (this.#insides.get(owner)!.evaluate(`(holder)=>holder.${name}`) as (holder: object) => unknown)(holder);
  }
}
