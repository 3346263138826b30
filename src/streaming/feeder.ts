import type { Cell, CellResult, Repl } from '../types.js';
import { codeArgumentReader } from './code-argument.js';

/** Feeds one cell from a model's stream, whether that brings the code itself or the JSON of a call that holds it. */
export class Feeder {
  readonly #repl: Repl;
  readonly #readCode = codeArgumentReader();
  /** Absent until `open`. A cell that is never opened launches nothing, and runs its source in one piece. */
  #cell: Cell | undefined;
  #source = '';

  constructor(repl: Repl) {
    this.#repl = repl;
  }

  get source(): string {
    return this.#source;
  }

  /** Lets the cell launch calls while it streams. Call it before the first write. */
  open(signal?: AbortSignal): Cell {
    return (this.#cell ??= this.#repl.cell({ signal }));
  }

  write(code: string): void {
    if (!code) return;
    this.#source += code;
    this.#cell?.write(code);
  }

  writeJson(fragment: string): void {
    this.write(this.#readCode(fragment));
  }

  /** Takes the whole source, which is what will run, whatever streamed. */
  end(source: string): void {
    if (source.startsWith(this.#source)) this.write(source.slice(this.#source.length));
    this.#source = source;
    this.#cell?.end();
  }

  /** `signal` may be a stricter one than the stream's, with the tool's timeout in it. */
  run(source = this.#source, signal?: AbortSignal): Promise<CellResult> {
    const cell = this.open();
    const abort = (): void => cell.abort();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    return cell.run({ source }).finally(() => signal?.removeEventListener('abort', abort));
  }

  abort(): void {
    this.#cell?.abort();
  }
}
