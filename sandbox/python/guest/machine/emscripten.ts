// The parts of Pyodide's Emscripten module that the machine uses. Pyodide is pinned, so they do not move.

export interface FileNode {
  mode: number;
  /** A folder's children, or a file's bytes. */
  contents: Record<string, FileNode> & Uint8Array;
  usedBytes?: number;
  link?: string;
}

export interface Stream {
  node: FileNode;
  position: number;
}

export interface FileSystem {
  root: FileNode;
  streams: (Stream | null)[];
  nameTable: unknown[];
  currentPath: string;
  mkdirTree(path: string): void;
  writeFile(path: string, data: Uint8Array | string, options?: { canOwn: boolean }): void;
  unlink(path: string): void;
  createDevice(folder: string, name: string, readByte: () => number): void;
  chdir(path: string): void;
  isDir(mode: number): boolean;
  isFile(mode: number): boolean;
  hashAddNode(node: FileNode): void;
}

export interface Emscripten {
  FS: FileSystem;
  ENV: Record<string, string>;
  HEAPU8: Uint8Array;
  HEAPU32: Uint32Array;
  stackSave(): number;
  stackRestore(pointer: number): void;
  stringToNewUTF8(text: string): number;
  _free(pointer: number): void;
  _sbrk(increment: number): number;
  _emscripten_stack_get_base(): number;
  _emscripten_stack_get_end(): number;
  _PyRun_SimpleString(code: number): number;
  _PyImport_ImportModule(name: number): number;
  _PyObject_GetAttrString(object: number, name: number): number;
  _PyObject_CallNoArgs(callable: number): number;
  _PyErr_Clear(): void;
  _PyThreadState_Get(): number;
  _PyUnstable_ThreadState_SetStackProtection(thread: number, start: number, size: number): number;
  _Py_EMSCRIPTEN_SIGNAL_HANDLING: number;
}

export type Import = (...args: never[]) => unknown;
export type Imports = Record<string, Import>;

export interface WasmMemory {
  buffer: ArrayBuffer;
  grow(pages: number): number;
}

export interface FunctionTable {
  get(index: number): (...args: number[]) => number;
}

interface Wasm {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (
    module: object,
    imports: object,
  ) => { exports: { memory: WasmMemory; __indirect_function_table: FunctionTable } };
  Global: new (type: { value: 'i32'; mutable: boolean }) => object;
  Memory: new (limits: { initial: number }) => WasmMemory;
}

export const wasm = Reflect.get(globalThis, 'WebAssembly') as Wasm;

export type CreateModule = (settings: object) => Promise<Emscripten>;

/** Emscripten's error numbers, which are those of WASI. */
export const ERRNO = { noSpace: 51, notSupported: 52 };
