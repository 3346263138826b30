// Python's files live in the isolate's JavaScript heap, outside linear memory. So they are limited, saved and reset here.
import { ERRNO, type Emscripten, type FileNode, type FileSystem, type Imports, type Stream } from './emscripten.js';
import { wrap } from './imports.js';

/** About what a file or a folder takes, apart from its bytes. */
const NODE_BYTES = 1024;
/** The flags of `open` that create or truncate. */
const CHANGING_FLAGS = 0o100 | 0o1000;

interface SavedFiles {
  /** The value of `changes` when they were saved. */
  changes: number;
  nodes: [FileNode, FileNode][];
  streams: ([Stream, number] | null)[];
  folder: string;
}

export class Files {
  limitBytes = Infinity;
  #module!: Emscripten;
  /** No less than the files take. They are measured only when this passes the limit. */
  #boundBytes = 0;
  #changes = 0;
  #lastChange = 0;
  readonly #slots = new Map<number, SavedFiles>();
  /** Files whose bytes a saved copy shares. They get bytes of their own before they are written. */
  #shared = new WeakSet<FileNode>();

  constructor(imports: Imports) {
    const full = -ERRNO.noSpace;
    for (const name of ['fd_write', 'fd_pwrite'])
      wrap(imports, name, (write, ...args: [fd: number, vectors: number, count: number, offset: number | bigint]) =>
        this.#admitWrite(...args) ? write(...args) : ERRNO.noSpace,
      );
    for (const name of ['ftruncate64', 'truncate64'])
      wrap(imports, `__syscall_${name}`, (truncate, file: number, length: bigint) =>
        this.#admit(Number(length)) ? truncate(file, length) : full,
      );
    wrap(imports, '__syscall_openat', (open, ...args: [folder: number, path: number, flags: number]) =>
      !(args[2] & CHANGING_FLAGS) || this.#admit(NODE_BYTES) ? open(...args) : full,
    );
    for (const name of ['mkdirat', 'symlinkat'])
      wrap(imports, `__syscall_${name}`, (make, ...args) => (this.#admit(NODE_BYTES) ? make(...args) : full));
    for (const name of ['unlinkat', 'rmdir', 'renameat', 'chmod', 'fchmod', 'fchmodat2', 'utimensat'])
      wrap(imports, `__syscall_${name}`, (change, ...args) => (this.#admit(0), change(...args)));
  }

  /** A number that stays the same for as long as the files do. */
  get version(): number {
    return this.#changes;
  }

  attach(module: Emscripten): void {
    this.#module = module;
  }

  add(files: [path: string, bytes: Uint8Array][]): void {
    for (const [path, bytes] of files) {
      this.#system.mkdirTree(path.slice(0, path.lastIndexOf('/')));
      this.#system.writeFile(path, bytes);
    }
  }

  /** Emscripten's own would ask a shell. */
  addRandomDevices(random: (length: number) => Uint8Array): void {
    let bytes: number[] = [];
    for (const name of ['random', 'urandom']) {
      this.#system.unlink(`/dev/${name}`);
      this.#system.createDevice('/dev', name, () => (bytes.length > 0 ? bytes : (bytes = [...random(256)])).pop()!);
    }
  }

  /** Lets the files grow by so much from what they are now. */
  allow(bytes: number): void {
    this.#boundBytes = this.#measure();
    this.limitBytes = this.#boundBytes + bytes;
  }

  save(slot: number): void {
    const { streams, currentPath } = this.#system;
    const earlier = this.#slots.get(slot);
    this.#slots.set(slot, {
      changes: this.#changes,
      nodes: earlier?.changes === this.#changes ? earlier.nodes : this.#nodes().map((node) => [node, this.#copy(node)]),
      streams: Array.from(streams, (stream) => (stream ? [stream, stream.position] : null)),
      folder: currentPath,
    });
  }

  reset(slot: number): void {
    const system = this.#system;
    const { changes, nodes, streams, folder } = this.#slots.get(slot)!;
    system.currentPath = folder;
    system.streams = streams.map((saved, fd) => saved && Object.assign(saved[0], { fd, position: saved[1] }));
    if (changes === this.#changes) return;
    this.#changes = changes;
    system.nameTable.fill(undefined);
    for (const [node, saved] of nodes) system.hashAddNode(Object.assign(node, this.#copy(saved)));
    this.#shared = new WeakSet(nodes.map(([node]) => node));
    this.#boundBytes = this.#measure();
  }

  get #system(): FileSystem {
    return this.#module.FS;
  }

  #copy(node: FileNode): FileNode {
    this.#shared.add(node);
    const isFolder = this.#system.isDir(node.mode) && node.contents;
    return { ...node, ...(isFolder && { contents: { ...node.contents } }) };
  }

  /** Every file and folder, with those that were deleted while they were open. */
  #nodes(): FileNode[] {
    const system = this.#system;
    const nodes = new Set([system.root, ...system.streams.flatMap((stream) => (stream ? [stream.node] : []))]);
    for (const { mode, contents } of nodes)
      if (system.isDir(mode)) for (const child of Object.values<FileNode>(contents ?? {})) nodes.add(child);
    return [...nodes];
  }

  #measure(): number {
    return this.#nodes().reduce((sum, { usedBytes = 0 }) => sum + NODE_BYTES + usedBytes, 0);
  }

  #admit(bytes: number): boolean {
    this.#changes = ++this.#lastChange;
    if (this.#boundBytes + bytes > this.limitBytes) this.#boundBytes = this.#measure();
    if (this.#boundBytes + bytes > this.limitBytes) return bytes === 0;
    this.#boundBytes += bytes;
    return true;
  }

  #admitWrite(fd: number, vectors: number, count: number, offset: number | bigint): boolean {
    const stream = this.#system.streams[fd];
    if (!stream || !this.#system.isFile(stream.node.mode)) return true;
    const { node } = stream;
    let bytes = Math.max(0, (typeof offset === 'bigint' ? Number(offset) : stream.position) - node.usedBytes!);
    for (let i = 0; i < count; i++) bytes += this.#module.HEAPU32[(vectors >>> 2) + 2 * i + 1]!;
    if (!this.#admit(bytes)) return false;
    if (this.#shared.delete(node)) node.contents = node.contents.slice() as FileNode['contents'];
    return true;
  }
}
