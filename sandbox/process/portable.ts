// A structured clone as JSON, for a host whose engine is not V8 and so cannot read or write V8's format. It keeps what
// Node's serializer keeps, and refuses what that refuses.
//
//   const row = { n: 1n };  [row, row]   becomes   ['list', ['object', 'n', ['bigint', '1']], ['seen', 1]]
import { types } from 'node:util';

/** An array starts with a tag, which says what the rest of it is. */
export type Portable = string | number | boolean | null | Portable[];

type Fields = Record<string, unknown>;
type Views = Record<string, new (buffer: ArrayBuffer) => object>;

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
/** Objects whose contents are out of reach. An iterator is known by its name. */
const CLOSED = /^(Promise|Weak\w+|FinalizationRegistry|SharedArrayBuffer|Module|Intl\..+|.*(Iterator|Generator))$/;

function kindOf(value: object): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

function base64({ buffer, byteOffset, byteLength }: ArrayBufferView): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString('base64');
}

/** Throws for what cannot be cloned. */
export function toPortable(root: unknown): Portable {
  const places = new Map<object, number>();

  function write(value: unknown): Portable {
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
    if (value === undefined) return ['undefined'];
    if (typeof value === 'bigint') return ['bigint', value.toString(16)];
    if (Object.is(value, -0)) return ['number', '-0'];
    if (typeof value === 'number') return Number.isFinite(value) ? value : ['number', String(value)];
    if (typeof value !== 'object') throw new TypeError(`${String(value)} could not be cloned.`);
    if (places.has(value)) return ['seen', places.get(value)!];
    places.set(value, places.size);
    return writeObject(value);
  }

  function writeObject(value: object): Portable {
    const tagged = (tag: string, parts: unknown[]): Portable => [tag, ...parts.map(write)];
    if (types.isProxy(value) || CLOSED.test(kindOf(value)))
      throw new TypeError(`#<${kindOf(value).replace(/\W/g, '')}> could not be cloned.`);
    if (Array.isArray(value)) {
      const keys = Object.keys(value);
      const dense = keys.length === value.length && (keys.at(-1) ?? '-1') === String(keys.length - 1);
      return dense ? tagged('list', [...value]) : tagged('array', [value.length, ...Object.entries(value).flat()]);
    }
    if (ArrayBuffer.isView(value)) return ['view', kindOf(value), base64(value)];
    if (types.isArrayBuffer(value)) return ['buffer', base64(new Uint8Array(value))];
    if (types.isMap(value)) return tagged('map', [...value].flat());
    if (types.isSet(value)) return tagged('set', [...value]);
    if (types.isDate(value)) return tagged('date', [value.getTime()]);
    if (types.isRegExp(value)) return ['regexp', value.source, value.flags];
    if (types.isBoxedPrimitive(value)) return tagged('boxed', [value.valueOf()]);
    if (!types.isNativeError(value)) return tagged('object', Object.entries(value).flat());
    const cause = Object.hasOwn(value, 'cause') ? [value.cause] : [];
    const stack = typeof value.stack === 'string' ? value.stack : undefined;
    return tagged('error', [String(value.name), String(value.message), stack, ...cause]);
  }

  return write(root);
}

export function fromPortable(root: Portable): unknown {
  const objects: object[] = [];
  const keep = <Made extends object>(made: Made): Made => (objects.push(made), made);
  const bytes = (text: unknown): ArrayBuffer => new Uint8Array(Buffer.from(text as string, 'base64')).buffer;

  /** Assigning to a key such as `__proto__` would run a setter. */
  function define(object: object, key: string, value: unknown, enumerable = true): void {
    if (enumerable && !(key in object)) (object as Fields)[key] = value;
    else Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
  }

  function fill(object: object, parts: Portable[]): object {
    for (let at = 0; at < parts.length; at += 2) define(object, parts[at] as string, read(parts[at + 1]!));
    return object;
  }

  function read(node: Portable): unknown {
    if (!Array.isArray(node)) return node;
    const [tag, ...parts] = node;
    const [first, second] = parts as [string, string];
    switch (tag) {
      case 'undefined':
        return undefined;
      case 'number':
        return Number(first);
      case 'bigint':
        return first.startsWith('-') ? -BigInt(`0x${first.slice(1)}`) : BigInt(`0x${first}`);
      case 'seen':
        return objects[Number(first)];
      case 'object':
        return fill(keep({}), parts);
      case 'array':
        return fill(keep(new Array(Number(first))), parts.slice(1));
      case 'list':
        return parts.reduce((list, part) => (list.push(read(part)), list), keep<unknown[]>([]));
      case 'set':
        return parts.reduce((set, part) => set.add(read(part)), keep(new Set()));
      case 'map': {
        const map = keep(new Map());
        for (let at = 0; at < parts.length; at += 2) map.set(read(parts[at]!), read(parts[at + 1]!));
        return map;
      }
      case 'view': {
        const View = /^(\w+\d\w*Array|DataView)$/.test(first) && (globalThis as unknown as Views)[first];
        if (!View) throw new TypeError(`This runtime has no ${first}.`);
        return keep(new View(bytes(second)));
      }
      case 'buffer':
        return keep(bytes(first));
      case 'date':
        return keep(new Date(read(first) as number));
      case 'regexp':
        return keep(new RegExp(first, second));
      case 'boxed':
        return keep(Object(read(first)));
      case 'error': {
        const error = keep(new (ERRORS.find(({ name }) => name === first) ?? Error)(second));
        define(error, 'stack', read(parts[2]!), false);
        if (parts.length > 3) define(error, 'cause', read(parts[3]!), false);
        return error;
      }
      default:
        throw new TypeError(`A copied value has the unknown tag ${JSON.stringify(tag)}.`);
    }
  }

  return read(root);
}
