// Between entries the C stack is empty, so linear memory is the whole of Python: copying it out and back in again
// undoes anything, even a computation that was cut off in the middle of C code.
import { wasm, type Emscripten, type Imports, type WasmMemory } from './emscripten.js';
import { wrap } from './imports.js';

const PAGE_BYTES = 65_536;

const pagesFor = (bytes: number): number => Math.ceil(bytes / PAGE_BYTES);

export class LinearMemory {
  /** Growth has been refused since this was last cleared. */
  exhausted = false;
  limitBytes = Infinity;
  #module!: Emscripten;
  #memory!: WasmMemory;
  #resize!: (bytes: number) => number;
  /** Saved copies are WebAssembly memories too, since those grow in place and are no burden to the collector. */
  readonly #slots = new Map<number, { store: WasmMemory; length: number }>();

  constructor(imports: Imports) {
    this.#resize = imports.emscripten_resize_heap as (bytes: number) => number;
    wrap(imports, 'emscripten_resize_heap', (resize, bytes: number) => {
      const grown = bytes >>> 0 <= this.limitBytes && resize(bytes);
      this.exhausted ||= !grown;
      return Number(grown);
    });
  }

  attach(module: Emscripten, memory: WasmMemory): void {
    this.#module = module;
    this.#memory = memory;
    // Emscripten asks for a fifth more than it needs, and would then use that without asking.
    const grow = memory.grow.bind(memory);
    memory.grow = (pages) => grow(Math.min(pages, pagesFor(this.limitBytes - memory.buffer.byteLength)));
  }

  /** The length of an image: all that has been allocated, without the stack. */
  get usedBytes(): number {
    const { low, high } = this.#stack;
    return (this.#module._sbrk(0) >>> 0) - (high - low);
  }

  copyTo(image: Uint8Array): void {
    const { low, high } = this.#stack;
    const bytes = new Uint8Array(this.#memory.buffer);
    image.set(bytes.subarray(0, low));
    image.set(bytes.subarray(high, high + image.length - low), low);
  }

  copyFrom(image: Uint8Array): void {
    const { low, high } = this.#stack;
    const needed = high + image.length - low;
    if (needed > this.#memory.buffer.byteLength) this.#resize(needed);
    const bytes = new Uint8Array(this.#memory.buffer);
    bytes.set(image.subarray(0, low));
    bytes.set(image.subarray(low), high);
    this.#module.stackRestore(high);
  }

  save(slot: number): void {
    const length = this.usedBytes;
    const store = this.#slots.get(slot)?.store ?? new wasm.Memory({ initial: 0 });
    if (length > store.buffer.byteLength) store.grow(pagesFor(length - store.buffer.byteLength));
    this.copyTo(new Uint8Array(store.buffer, 0, length));
    this.#slots.set(slot, { store, length });
  }

  reset(slot: number): void {
    const { store, length } = this.#slots.get(slot)!;
    this.copyFrom(new Uint8Array(store.buffer, 0, length));
  }

  get #stack(): { low: number; high: number } {
    return { low: this.#module._emscripten_stack_get_end(), high: this.#module._emscripten_stack_get_base() };
  }
}
