import { withoutOwnFrames } from '../../../process/own-frames.js';
import type { SandboxConfig } from '../../../process/protocol.js';
import { readableInspection } from '../../../process/readable.js';
import { formatLog } from '../../common/format-log.js';
import { table, type Globals, type Services } from '../environment.js';
import type { Post } from './guest-events.js';
import { isPlainData } from './plain.js';

export type Printer = typeof import('../inspect/index.js');

const PROMISE_HINT = 'Promise { <pending> } (did you forget `await`?)';
const LOGGERS = ['log', 'info', 'debug', 'warn', 'error', 'trace', 'table', 'group', 'groupCollapsed'];
const SILENT = ['groupEnd', 'clear'];
/** Node cuts a string inside an object here. It is cut later where more than that can be shown. */
const NODE_STRING_CHARS = 10_000;
const NativePromise = Promise;

function printsAsItself(value: unknown): boolean {
  return typeof value === 'number' ? 1 / value !== -Infinity : typeof value === 'boolean' || value == null;
}

/** The console of the real isolate. Text within the limit goes out at once; past it, only the tail is kept. */
export class Output {
  readonly #load: () => Printer;
  readonly #formatCopy: Services['format'];
  readonly #post: Post;
  readonly #limit: number;
  readonly #options: object;
  readonly #isMuted: () => boolean;
  #printer: Printer | undefined;
  #chars = 0;
  #tail = '';

  constructor(
    load: () => Printer,
    formatCopy: Services['format'],
    post: Post,
    limits: SandboxConfig['limits'],
    isMuted: () => boolean,
  ) {
    this.#load = load;
    this.#formatCopy = formatCopy;
    this.#post = post;
    this.#limit = limits.outputChars;
    const maxStringLength = Math.max(limits.outputChars, NODE_STRING_CHARS);
    this.#options = { depth: limits.logDepth, maxArrayLength: limits.logItems, maxStringLength };
    this.#isMuted = isMuted;
  }

  console(now: () => number): Globals {
    const log = (...parts: unknown[]): void => this.write(`${this.#format(parts)}\n`);
    const counts = table<number>();
    const starts = table<number>();
    const elapsed = (label = 'default'): void => log(`${label}: ${(now() - (starts[label] ?? NaN)).toFixed(3)}ms`);
    return {
      count: (label = 'default') => log(`${label}: ${(counts[label] = (counts[label] ?? 0) + 1)}`),
      countReset: (label = 'default') => void delete counts[label],
      time: (label = 'default') => void (starts[label] = now()),
      timeLog: elapsed,
      timeEnd: elapsed,
      ...Object.fromEntries([...LOGGERS.map((name) => [name, log]), ...SILENT.map((name) => [name, () => {}])]),
      dir: (value: unknown, options?: object) => log(this.print(value, options)),
      assert: (condition: unknown, ...parts: unknown[]) => {
        if (!condition) log(parts.length > 0 ? `Assertion failed: ${this.#format(parts)}` : 'Assertion failed');
      },
    };
  }

  print(value: unknown, options?: object): string {
    return this.#withPrinter([value], (printer) =>
      readableInspection(printer.inspect(value, { ...this.#options, ...options })),
    );
  }

  /** Ends a cell's output. */
  flush(): void {
    if (this.#chars > this.#limit) this.#post({ type: 'overflow', chars: this.#chars - this.#limit, tail: this.#tail });
    this.reset();
  }

  reset(): void {
    this.#chars = 0;
    this.#tail = '';
  }

  #withPrinter(values: unknown[], use: (printer: Printer) => string): string {
    try {
      if (!this.#printer) {
        this.#printer = this.#load();
        // An isolate cannot look inside a promise.
        Object.defineProperty(NativePromise.prototype, this.#printer.inspect.custom, { value: () => PROMISE_HINT });
      }
      return withoutOwnFrames(use(this.#printer));
    } catch {
      // The program has patched a built-in that the printer needs. Outside, data still prints, without its classes.
      return this.#formatCopy(values, this.#options);
    }
  }

  #format(parts: unknown[]): string {
    let text = '';
    for (let i = 0; i < parts.length; i++) {
      const part = parts[i];
      if (typeof part === 'string' ? i === 0 && parts.length > 1 && part.includes('%') : !printsAsItself(part)) {
        // Loading the printer takes longer than most cells do.
        if (isPlainData(parts)) return this.#formatCopy(parts, this.#options);
        return this.#withPrinter(parts, (printer) => formatLog(printer, parts, this.#options));
      }
      text += i > 0 ? ` ${part}` : `${part}`;
    }
    return text;
  }

  write(text: string): void {
    if (this.#isMuted()) return;
    const room = this.#limit - this.#chars;
    this.#chars += text.length;
    if (room > 0) this.#post({ type: 'output', text: text.length > room ? text.slice(0, room) : text });
    if (text.length <= room) return;
    this.#tail += room > 0 ? text.slice(room) : text;
    if (this.#tail.length > 2 * this.#limit) this.#tail = this.#tail.slice(-this.#limit);
  }
}
