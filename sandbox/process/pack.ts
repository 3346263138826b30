import { DefaultDeserializer, serialize } from 'node:v8';
import { fromPortable, toPortable, type Portable } from './portable.js';
import { PORTABLE } from './wire.js';

/** Node's deserializer returns views into a shared buffer, and copying one into an isolate would bring all of it. */
class OwningDeserializer extends DefaultDeserializer {
  _readHostObject(): ArrayBufferView {
    const read = Reflect.get(DefaultDeserializer.prototype, '_readHostObject') as () => ArrayBufferView;
    const view = read.call(this);
    const own = view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength);
    const View = (Buffer.isBuffer(view) ? Uint8Array : view.constructor) as new (buffer: ArrayBufferLike) => DataView;
    return new View(own);
  }
}

/** A value that nothing can change on its way. Primitives, and short lists of them, need no serializer. */
export type Packed = { size: number } & ({ bytes: Uint8Array } | { plain: unknown });

const MAX_PLAIN_LIST = 4;
/** V8's format starts with this byte, and JSON never does. */
const V8_HEADER = 0xff;

function plainSize(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  return value === undefined || value === null || typeof value === 'number' || typeof value === 'boolean' ? 8 : NaN;
}

/** A structured clone. Throws for what cannot be cloned. */
export function pack(value: unknown): Packed {
  const isList =
    Array.isArray(value) && value.length <= MAX_PLAIN_LIST && Object.keys(value).join() === [...value.keys()].join();
  const plain: unknown = isList ? [...value] : value;
  const size = isList ? (plain as unknown[]).reduce((sum: number, item) => sum + plainSize(item), 0) : plainSize(plain);
  if (size >= 0) return { size, plain };
  const bytes = PORTABLE ? Buffer.from(JSON.stringify(toPortable(value))) : serialize(value);
  return { size: bytes.length, bytes };
}

export function unpack(packed: Packed): unknown {
  if (!('bytes' in packed)) return Array.isArray(packed.plain) ? [...packed.plain] : packed.plain;
  if (packed.bytes[0] !== V8_HEADER)
    return fromPortable(JSON.parse(new TextDecoder().decode(packed.bytes)) as Portable);
  const deserializer = new OwningDeserializer(packed.bytes);
  deserializer.readHeader();
  return deserializer.readValue();
}
