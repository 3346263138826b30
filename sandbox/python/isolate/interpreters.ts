import { setFlagsFromString } from 'node:v8';
import type { Ivm } from '../../process/isolated-vm.js';
import type { SandboxConfig } from '../../process/protocol.js';
import { readImage, writeImage } from './image-cache.js';
import { Interpreter, type InterpreterListener } from './interpreter.js';
import { readParts, share, type Parts, type Role } from './parts.js';

/** A spare is started this long after the last interpreter was taken, so as not to slow that one's first cell. */
const SPARE_DELAY_MS = 1500;

/** Makes the interpreters of one process. It starts on the first at once, and keeps a spare. */
export class Interpreters {
  readonly #ivm: Ivm;
  readonly #parts: Parts;
  #image: Promise<Uint8Array> | undefined;
  #spare: Promise<Interpreter> | undefined;
  #spareTimer: NodeJS.Timeout | undefined;

  constructor(ivm: Ivm, role: Role) {
    // Most of Pyodide's JavaScript never runs, so compiling all of it would only cost time and memory.
    setFlagsFromString('--lazy');
    this.#ivm = ivm;
    this.#parts = readParts(role);
    this.#startSpare();
  }

  /** Resolves once the spare has booted, or has failed to. */
  async started(): Promise<void> {
    await this.#spare?.catch(() => {});
  }

  async open(config: SandboxConfig, listener: InterpreterListener): Promise<Interpreter> {
    const booting = this.#spare ?? this.#start();
    this.#spare = undefined;
    const interpreter = await booting;
    clearTimeout(this.#spareTimer);
    this.#spareTimer = setTimeout(() => this.#startSpare(), SPARE_DELAY_MS);
    await interpreter.assign(config, listener);
    return interpreter;
  }

  #startSpare(): void {
    this.#spare ??= this.#start();
    // Whoever takes it gets the error.
    this.#spare.catch(() => {});
  }

  async #start(): Promise<Interpreter> {
    // A warm process may live as long as its host, so a failure is not kept for the next REPL.
    this.#image ??= this.#findImage().catch((error: unknown) => {
      this.#image = undefined;
      throw error;
    });
    return this.#boot(await this.#image);
  }

  async #findImage(): Promise<Uint8Array> {
    const { key } = this.#parts;
    const cached = await readImage(key);
    if (cached) return cached;
    const first = await this.#boot(undefined);
    const image = share(await first.image());
    first.dispose();
    await writeImage(key, image);
    return image;
  }

  async #boot(image: Uint8Array | undefined): Promise<Interpreter> {
    let printed = '';
    const interpreter = new Interpreter(this.#ivm, { output: (text) => (printed += text), stuck() {} });
    try {
      await interpreter.boot(this.#parts, image);
      return interpreter;
    } catch (cause) {
      interpreter.dispose();
      throw new Error(`Python did not start: ${(cause as Error).message}\n${printed}`.trim(), { cause });
    }
  }
}
