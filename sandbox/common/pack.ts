import { DefaultDeserializer, serialize } from 'node:v8';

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

/** A structured clone as bytes. Throws for what cannot be cloned. */
export function pack(value: unknown): Uint8Array {
  return serialize(value);
}

export function unpack(bytes: Uint8Array): unknown {
  const deserializer = new OwningDeserializer(bytes);
  deserializer.readHeader();
  return deserializer.readValue();
}
