// The shadow's files. One whose text is unknown holds a mark. Whether a file exists at all may be unknown too: for some
// paths after a doubtful branch, and for every path after a command such as `rm "$unknown"`.
import type { FileEntry } from '../shell/just-bash.js';
import { Files } from '../shell/machine.js';
import { fromLatin1 } from '../shell/utf8.js';
import { frames, spoil } from './frames.js';
import { unknownIn, unknownInBytes, type Unknown } from './unknown.js';

/** Commands are looked up here, and pipes pass through. They stay known, so that `> /dev/null` still works. */
const SYSTEM = /^\/(bin|usr|dev|proc)(\/|$)/;

export interface FileView {
  data: Map<string, FileEntry>;
  doubtful: Map<string, Unknown>;
  allDoubtful: Unknown | undefined;
}

export class ShadowFiles extends Files implements FileView {
  doubtful = new Map<string, Unknown>();
  allDoubtful: Unknown | undefined;

  copy(): FileView {
    return { data: new Map(this.data), doubtful: new Map(this.doubtful), allDoubtful: this.allDoubtful };
  }

  /** Gives the view that was in use. */
  swap(view: FileView): FileView {
    const { data, doubtful, allDoubtful } = this;
    Object.assign(this, view);
    return { data, doubtful, allDoubtful };
  }

  doubtAll(unknown: Unknown | undefined): void {
    this.allDoubtful ??= unknown;
  }

  /** Makes unknown whatever another path has left otherwise. Says whether that was anything. */
  join(other: FileView, unknown: Unknown): boolean {
    const before = [this.doubtful.size, this.allDoubtful];
    let rewritten = false;
    this.doubtAll(other.allDoubtful);
    for (const [path, cause] of other.doubtful) this.doubtful.set(path, cause);
    for (const path of this.data.keys()) if (!other.data.has(path)) this.doubtful.set(path, unknown);
    for (const [path, theirs] of other.data) {
      const ours = this.data.get(path);
      if (ours === theirs || SYSTEM.test(path) || (ours?.type === 'directory' && theirs.type === 'directory')) continue;
      if (ours?.type !== 'file' || theirs.type !== 'file') this.doubtful.set(path, unknown);
      else if (!this.#unknownText(path)) {
        this.data.set(path, { ...ours, content: fromLatin1(unknown) });
        rewritten = true;
      }
    }
    return rewritten || before[0] !== this.doubtful.size || before[1] !== this.allDoubtful;
  }

  override setEntry(path: string, entry: FileEntry): void {
    // The constructor of `Bash` writes files too.
    if (frames.current) this.doubtAll(unknownIn(path));
    super.setEntry(path, entry);
  }

  override resolvePathWithSymlinks(path: string): string {
    this.#look(path);
    return this.#look(super.resolvePathWithSymlinks(path));
  }

  override resolveIntermediateSymlinks(path: string): string {
    return this.#look(super.resolveIntermediateSymlinks(path));
  }

  /** A group's redirection only carries the text to the commands inside it. */
  override async readFileBuffer(path: string): Promise<Uint8Array> {
    const bytes = await super.readFileBuffer(path);
    if (frames.current?.node?.type !== 'Group') spoil(unknownInBytes(bytes));
    return bytes;
  }

  /** A utility or a test may use the size. A glob or a redirection does not. */
  override async stat(path: string): ReturnType<Files['stat']> {
    const frame = frames.current;
    if (frame?.watch === 'all' || frame?.node?.type === 'ConditionalCommand')
      spoil(this.#unknownText(super.resolvePathWithSymlinks(path)));
    return super.stat(path);
  }

  override lstat(path: string): ReturnType<Files['stat']> {
    if (frames.current?.watch === 'all') spoil(this.#unknownText(super.resolveIntermediateSymlinks(path)));
    return super.lstat(path);
  }

  override readdirWithFileTypes(path: string): ReturnType<Files['readdirWithFileTypes']> {
    const folder = this.resolvePathWithSymlinks(path).replace(/\/?$/, '/');
    for (const [other, unknown] of this.doubtful) if (other.startsWith(folder)) spoil(unknown);
    return super.readdirWithFileTypes(path);
  }

  #unknownText(path: string): Unknown | undefined {
    const entry = this.data.get(path);
    return entry?.type === 'file' && entry.content instanceof Uint8Array ? unknownInBytes(entry.content) : undefined;
  }

  /** Spoils the command if it is not known whether there is such a path. */
  #look(path: string): string {
    if (!frames.current || SYSTEM.test(path)) return path;
    spoil(unknownIn(path) ?? this.allDoubtful);
    for (let end = path.length; end > 0 && this.doubtful.size > 0; end = path.lastIndexOf('/', end - 1))
      spoil(this.doubtful.get(path.slice(0, end)));
    return path;
  }
}
