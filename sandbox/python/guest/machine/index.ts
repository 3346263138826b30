// The JavaScript inside a Python isolate: it starts CPython's WebAssembly, and gives the process a few methods on it.
//
// Only Pyodide's Emscripten module is used. Its loader and its bridge to JavaScript are never started, so Python has
// no way to name a JavaScript object.
import type { Taping } from '../../../process/taped-clock.js';
import { createClock } from './clock.js';
import { wasm, type CreateModule, type Emscripten, type Imports } from './emscripten.js';
import { Files } from './files.js';
import { confine, createTrampoline } from './imports.js';
import { LinearMemory } from './memory.js';
import { Ports, type Wires } from './ports.js';

export type { Notice, Wires } from './ports.js';

export interface BootParts {
  wasm: object;
  /** The standard library, and the guest's Python packages. */
  files: [path: string, bytes: Uint8Array][];
  folders: string[];
  /** The process sets its first element to interrupt Python. */
  signal: Int32Array;
  /** Without an image, Python starts from nothing and runs `setup`. */
  image?: Uint8Array;
  setup: string;
}

export interface Finished {
  result: Uint8Array | undefined;
  /** An allocation was refused. */
  exhausted: boolean;
  usedBytes: number;
}

const HOME = '/home/user';
const ENVIRONMENT = { HOME, USER: 'user', LANG: 'C.UTF-8', PYTHONHASHSEED: '0', PYTHONDONTWRITEBYTECODE: '1' };
const SIGINT = 2;
/** The addresses of Emscripten's console functions, which Python does not call. */
const NULL_POINTERS = new Proxy({}, { get: () => new wasm.Global({ value: 'i32', mutable: true }) });
/** Python sees only the stack that is in linear memory. With no more of that, it raises RecursionError before V8's own runs out. */
const C_STACK_BYTES = 600 * 1024;
const MAX_FILE_BYTES = 2 ** 29;
const SHELL_GLOBALS = { performance: { now: createClock() }, console: { log() {}, warn() {}, error() {} } };

export class Machine {
  #module!: Emscripten;
  #memory!: LinearMemory;
  #files!: Files;
  #ports!: Ports;
  /** The address of `sptc_common.host.enter`. */
  #entry = 0;
  #baseBytes = 0;
  #limitBytes = Infinity;

  async boot(create: CreateModule, wires: Wires, parts: BootParts): Promise<void> {
    Object.assign(globalThis, SHELL_GLOBALS);
    const { image, setup, signal } = parts;
    const module = { noInitialRun: Boolean(image) } as unknown as Emscripten;
    const instantiateWasm = (given: { env: Imports }, receive: (instance: object, compiled: object) => void): void => {
      const env = confine(given.env);
      env._Py_CheckEmscriptenSignals_Helper = () => (signal[0] ? ((signal[0] = 0), SIGINT) : 0);
      env.Jsv_GetError_import = env.JsvError_Check = () => null;
      env._PyEM_TrampolineCall_JS = createTrampoline(() => instance.exports.__indirect_function_table);
      this.#memory = new LinearMemory(env);
      this.#files = new Files(env);
      this.#ports = new Ports(env, wires, () => [this.#files.version]);
      const instance = new wasm.Instance(parts.wasm, { env, wasi_snapshot_preview1: env, 'GOT.func': NULL_POINTERS });
      this.#memory.attach(module, instance.exports.memory);
      this.#files.attach(module);
      this.#ports.attach(module);
      receive(instance, parts.wasm);
    };
    const prepare = (): void => {
      Object.assign(module.ENV, ENVIRONMENT);
      this.#files.add(parts.files);
      for (const folder of [HOME, ...parts.folders]) module.FS.mkdirTree(folder);
      module.FS.chdir(HOME);
    };
    const API = { runtimeEnv: { IN_SHELL: true }, config: {}, lockFilePromise: new Promise(() => {}) };
    this.#module = await create(
      Object.assign(module, { API, instantiateWasm, preRun: [prepare], arguments: [], thisProgram: 'python' }),
    );
    this.#files.addRandomDevices(wires.random);
    if (image) this.#memory.copyFrom(image);
    else if (this.#withText(setup, module._PyRun_SimpleString) !== 0) throw new Error('Python could not be set up.');
    const host = this.#withText('sptc_common.host', module._PyImport_ImportModule);
    this.#entry = this.#withText('enter', (name) => module._PyObject_GetAttrString(host, name));
    const stackEnd = module._emscripten_stack_get_base() - C_STACK_BYTES;
    module._PyUnstable_ThreadState_SetStackProtection(module._PyThreadState_Get(), stackEnd, C_STACK_BYTES);
    module.HEAPU8[module._Py_EMSCRIPTEN_SIGNAL_HANDLING] = 1;
    this.#baseBytes = module._sbrk(0);
  }

  /** Adds the host's packages, and lets Python's memory, and its files, each grow by so much. */
  configure({ files, bytes }: { files: [string, Uint8Array][]; bytes: number }): void {
    this.#files.add(files);
    this.#files.allow(Math.min(bytes, MAX_FILE_BYTES));
    this.#limitBytes = this.#baseBytes + bytes;
  }

  enter({ message, spareBytes, taping }: { message: Uint8Array; spareBytes: number; taping: Taping }): Finished {
    this.#memory.limitBytes = this.#limitBytes + spareBytes;
    this.#memory.exhausted = false;
    this.#ports.begin(message, taping);
    if (this.#module._PyObject_CallNoArgs(this.#entry) === 0) this.#module._PyErr_Clear();
    return { result: this.#ports.result, exhausted: this.flush(), usedBytes: this.#memory.usedBytes };
  }

  /** Ends an entry, even one that was cut off. Returns whether it was refused an allocation. */
  flush(): boolean {
    this.#ports.end();
    return this.#memory.exhausted;
  }

  image(): Uint8Array {
    const image = new Uint8Array(this.#memory.usedBytes);
    this.#memory.copyTo(image);
    return image;
  }

  save(slot: number): void {
    this.#memory.save(slot);
    this.#files.save(slot);
  }

  reset(slot: number): void {
    this.#memory.reset(slot);
    this.#files.reset(slot);
  }

  #withText(text: string, use: (pointer: number) => number): number {
    const pointer = this.#module.stringToNewUTF8(text);
    const result = use(pointer);
    this.#module._free(pointer);
    return result;
  }
}
