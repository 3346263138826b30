// The web's globals that a bare isolate lacks. Loaded when a program first uses one.
import atob from 'core-js-pure/stable/atob.js';
import btoa from 'core-js-pure/stable/btoa.js';
import URLSearchParams from 'core-js-pure/stable/url-search-params/index.js';
import URL from 'core-js-pure/stable/url/index.js';
import type { Globals, Services } from '../environment.js';

const MAX_RANDOM_BYTES = 65_536;

function bytesOf(source: ArrayBuffer | ArrayBufferView): Uint8Array {
  return ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
}

/** The library's own errors keep their state where no copy can reach it. */
function withPlainErrors(convert: (text: string) => string, name: string): (...args: [string]) => string {
  const wrapper = (...args: [string]): string => {
    try {
      return convert(...args);
    } catch (error) {
      const { name, message, code } = error as Error & { code?: number };
      throw name === 'InvalidCharacterError' ? Object.assign(new Error(message), { name, code }) : error;
    }
  };
  return Object.defineProperty(wrapper, 'name', { value: name });
}

/** Returns a function that gives the URL which some `searchParams` belong to, so that a copy can keep the link. */
function trackSearchParams(): (params: object) => object | undefined {
  const owners = new WeakMap<object, object>();
  const [remember, recall] = [owners.set.bind(owners), owners.get.bind(owners)];
  const { apply } = Reflect;
  const { prototype } = URL as typeof globalThis.URL;
  const { get } = Object.getOwnPropertyDescriptor(prototype, 'searchParams')!;
  Object.defineProperty(prototype, 'searchParams', {
    get(this: object): object {
      const params = apply(get!, this, []) as object;
      remember(params, this);
      return params;
    },
  });
  return recall;
}

export function create(services: Services): Globals {
  let decoders = 0;

  class TextEncoder {
    readonly encoding = 'utf-8';

    encode(text: unknown = ''): Uint8Array {
      return services.encodeText(String(text));
    }
  }

  class TextDecoder {
    readonly encoding: string;
    readonly fatal: boolean;
    readonly ignoreBOM: boolean;
    #stream: number | undefined;

    constructor(label = 'utf-8', { fatal = false, ignoreBOM = false } = {}) {
      this.encoding = String(label).toLowerCase().replace('utf8', 'utf-8');
      this.fatal = Boolean(fatal);
      this.ignoreBOM = Boolean(ignoreBOM);
    }

    decode(source: ArrayBuffer | ArrayBufferView = new ArrayBuffer(0), { stream = false } = {}): string {
      // A copy has the properties above and no private field, and can still decode whole texts.
      const id = #stream in this ? (this.#stream ??= ++decoders) : 0;
      const { encoding, fatal, ignoreBOM } = this;
      const text = services.decodeText(id, encoding, { fatal, ignoreBOM }, bytesOf(source).slice(), Boolean(stream));
      if (typeof text !== 'string') throw new TypeError(text[0]);
      return text;
    }
  }

  const crypto = {
    getRandomValues<View extends ArrayBufferView>(view: View): View {
      if (view.byteLength > MAX_RANDOM_BYTES)
        throw new RangeError(`At most ${MAX_RANDOM_BYTES} bytes can be requested`);
      bytesOf(view).set(services.randomBytes(view.byteLength));
      return view;
    },
    randomUUID(): string {
      const bytes = services.randomBytes(16);
      bytes[6] = (bytes[6]! & 0x0f) | 0x40;
      bytes[8] = (bytes[8]! & 0x3f) | 0x80;
      const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
      return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    },
  };

  return {
    URL,
    URLSearchParams,
    TextEncoder,
    TextDecoder,
    atob: withPlainErrors(atob as typeof globalThis.atob, 'atob'),
    btoa: withPlainErrors(btoa as typeof globalThis.btoa, 'btoa'),
    crypto,
    urlOf: trackSearchParams(),
  };
}
