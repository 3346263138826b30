import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { formatWithOptions, inspect } from 'node:util';
import type IsolatedVm from 'isolated-vm';
import type { Services } from '../guest/environment.js';
import { formatLog } from '../common/format-log.js';
import { HATCH } from '../common/marks.js';
import { addHatch } from '../syntax/privates.js';
import type { Ivm } from '../../process/isolated-vm.js';

type ScriptName = 'real' | 'shadow' | 'copy' | 'web' | 'inspect';
type CodeCache = IsolatedVm.ExternalCopy<ArrayBuffer>;

const MAX_OPEN_DECODERS = 64;

/** Makes what every isolate in a process needs, reading and compiling each script once. */
export class Factory {
  readonly ivm: Ivm;
  readonly #sources = new Map<ScriptName, string>();
  readonly #caches = new Map<ScriptName, CodeCache | undefined>();

  constructor(ivm: Ivm) {
    this.ivm = ivm;
  }

  /** Runs a script of sandbox/guest and then `glue`, which sees the script's `exported` and `args` as `$0`, `$1`, …. */
  async load(
    isolate: IsolatedVm.Isolate,
    context: IsolatedVm.Context,
    name: ScriptName,
    glue: string,
    args: unknown[],
  ): Promise<IsolatedVm.Reference> {
    const cachedData = this.#caches.get(name);
    const code = `((${args.map((_, index) => `$${index}`)})=>{"use strict";${this.#source(name)};${glue}})`;
    const script = await isolate.compileScript(code, {
      filename: `sptc:${name}`,
      cachedData,
      produceCachedData: !cachedData,
    });
    if (!cachedData) this.#caches.set(name, (script as { cachedData?: CodeCache }).cachedData);
    const start = await script.run(context, { reference: true, release: true });
    try {
      return await start.apply(undefined, args, { result: { reference: true } });
    } finally {
      start.release();
    }
  }

  /** A copy of `value` for an isolate. */
  copy(value: unknown): IsolatedVm.Copy<unknown> {
    return new this.ivm.ExternalCopy(value).copyInto({ release: true });
  }

  /** The services for one isolate, as plain functions there. None throws, since that would carry our stack in. */
  services(compile: Services['compile'], adapt = (services: Services): Services => services): IsolatedVm.Copy<unknown> {
    const decoders = new Map<number, InstanceType<typeof TextDecoder>>();
    const origin = performance.now();
    const services: Services = {
      script: (name) => this.#source(name),
      compile(source, captured) {
        try {
          const code = compile(source, captured);
          return `(${HATCH})=>${/^class\b/.test(source) && source.includes('#') ? addHatch(code) : code}`;
        } catch {
          return 'undefined';
        }
      },
      clone: (values) => values,
      format: (values, options) => formatLog({ formatWithOptions, inspect }, values, options),
      encodeText: (text) => new TextEncoder().encode(text),
      decodeText(id, label, options, bytes, stream) {
        try {
          const decoder = decoders.get(id) ?? new TextDecoder(label, options);
          decoders.delete(id);
          const text = decoder.decode(bytes, { stream });
          if (stream && decoders.size < MAX_OPEN_DECODERS) decoders.set(id, decoder);
          return text;
        } catch (error) {
          return [(error as Error).message];
        }
      },
      randomBytes: (length) => Uint8Array.from(randomBytes(Math.min(length >>> 0, 65_536))),
      now: () => performance.now() - origin,
    };
    const callbacks = Object.entries(adapt(services)).map(([name, service]) => [name, new this.ivm.Callback(service)]);
    return this.copy(Object.fromEntries(callbacks));
  }

  #source(name: ScriptName): string {
    let source = this.#sources.get(name);
    source ??= readFileSync(new URL(`../guest/${name}/index.js`, import.meta.url), 'utf8');
    this.#sources.set(name, source);
    return source;
  }
}
