// What the copy needs to know about an object and cannot ask it: a closure's variables, a bound function's target,
// or that it is a Proxy. A tag is a private field, which programs cannot see and which costs far less than a WeakMap.
import { ASK, unmark } from '../../common/marks.js';
import { define, evaluate, global } from '../environment.js';

/** Reads or writes the captured variable at an index. With no index, lists their names. See real/tag.ts. */
export type Accessor = (index?: number, write?: boolean, value?: unknown) => unknown;

/** A class's private members on an instance, or on itself. False if it has none there. See syntax/privates.ts. */
export type PrivateReader = (target: object, isStatic: boolean) => [unknown[], Record<string, unknown>] | false;

/** `home` is the class or prototype that declares a method. `null` marks what cannot be copied. */
export type Tag =
  Accessor | null | { accessor?: Accessor | null; fieldKeys?: unknown[]; home?: object; bound?: unknown[] };

const { apply, construct, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { bind, toString } = Function.prototype;

const Adopter = function (target: object): object {
  return target;
} as unknown as new (target: object) => object;

class Tagged extends Adopter {
  #tag: Tag;

  constructor(target: object, tag: Tag) {
    super(target);
    this.#tag = tag;
  }

  static replace(target: object, tag: Tag): boolean {
    if (#tag in target) target.#tag = tag;
    return #tag in target;
  }

  static read(target: object): Tag | undefined {
    return #tag in target ? target.#tag : undefined;
  }
}

export const tagOf = Tagged.read;

let anyReader = false;

class Readable extends Adopter {
  readonly #reader: PrivateReader;

  constructor(target: object, reader: PrivateReader) {
    super(target);
    this.#reader = reader;
  }

  static read(target: object): PrivateReader | undefined {
    return #reader in target ? target.#reader : undefined;
  }
}

export const readerOf = Readable.read;

export function keepReader(owner: object, reader: PrivateReader): void {
  anyReader = true;
  new Readable(owner, reader);
}

/** Whether any class has private members. */
export function hasPrivates(): boolean {
  return anyReader;
}

/** The computed keys of the fields of the classes that are being defined, last first. */
let pendingKeys: { key: unknown; earlier: typeof pendingKeys } | undefined;

export function fieldKey(given: unknown): PropertyKey {
  const key = ownKeys({ [given as string]: 0 })[0]!;
  pendingKeys = { key, earlier: pendingKeys };
  return key;
}

export function tag<Target extends object>(target: Target, value: Tag): Target {
  // A function that is declared twice is tagged twice, and the later declaration is the one that counts.
  if (!Tagged.replace(target, value)) new Tagged(target, value);
  return target;
}

/** Tags the functions that `holder` has under `keys`, or under all of its keys. */
export function tagMethods<Holder extends object>(holder: Holder, accessor: Tag, keys = ownKeys(holder)): Holder {
  for (let i = 0; i < keys.length; i++) {
    const { value, get, set } = getOwnPropertyDescriptor(holder, keys[i]!) ?? {};
    if (typeof value === 'function' && tagOf(value) === undefined) tag(value, accessor);
    if (get && tagOf(get) === undefined) tag(get, accessor);
    if (set && tagOf(set) === undefined) tag(set, accessor);
  }
  return holder;
}

export function tagClass<Class extends new () => object>(
  made: Class,
  accessor: Accessor | null | undefined,
  keyCount: number,
): Class {
  const fieldKeys = { __proto__: null, length: keyCount } as unknown as unknown[];
  for (let i = keyCount - 1; i >= 0; i--, pendingKeys = pendingKeys?.earlier) fieldKeys[i] = pendingKeys?.key;
  tag(made, { accessor, fieldKeys });
  // A method that uses private names can only come back as a member of its class.
  if (readerOf(made)) {
    tagMethods(made.prototype, { accessor, home: made.prototype });
    for (let i = 0, keys = ownKeys(made); i < keys.length; i++) {
      if (!getOwnPropertyDescriptor(made, keys[i]!)!.enumerable) tagMethods(made, { accessor, home: made }, [keys[i]!]);
    }
  } else if (accessor) tagMethods(made.prototype, accessor);
  return made;
}

/** Asks a closure for its accessor (see real/tag.ts), by calling it while the variable `ASK` is set. */
export function createAsk(): (closure: object) => Accessor | null {
  const setAsk = evaluate(`(ask) => { ${ASK} = ask }`) as (ask?: (accessor: Accessor) => boolean) => void;
  return (closure) => {
    let answer: Accessor | null = null;
    setAsk((accessor) => Boolean((answer = accessor)));
    try {
      apply(closure as () => unknown, undefined, []);
    } finally {
      setAsk();
    }
    return answer;
  };
}

/** Makes `bind` and `Proxy` tag what they make, and `toString` give the source as the model wrote it. */
export function installTagging(): void {
  const methods = {
    bind(this: () => unknown, ...args: unknown[]): object {
      return tag(apply(bind, this, args) as object, { bound: [this, ...args] });
    },
    toString(this: () => unknown): string {
      return unmark(apply(toString, this, []) as string);
    },
  };
  define(Function.prototype, 'bind', methods.bind);
  define(Function.prototype, 'toString', methods.toString);

  const { revocable } = Proxy;
  define(Proxy, 'revocable', (target: object, handler: object) => {
    const pair = revocable(target, handler);
    tag(pair.proxy, null);
    return pair;
  });
  const handler = {
    __proto__: null,
    construct: (native: ProxyConstructor, args: [object, object]) => tag(construct(native, args), null),
  };
  define(global, 'Proxy', new Proxy(Proxy, handler));
}
