// The incremental parser. A cell is a list of closed statements, which are parsed once, and an open tail, which is
// completed and parsed again as it grows. Without semicolons, only the token after a statement closes it.
import type { Program } from 'acorn';
import { CUT, findCuts } from './complete.js';
import { asLiteral, endsWithLiteral, findFinalBraces, LITERAL_PREFIX } from './literal.js';
import type { TopLevel } from './nodes.js';
import { normalize } from './normalize.js';
import { hasTypeArguments, parseJavaScript, readTokens } from './parse.js';
import { stripTypes } from './typescript.js';

/** One top-level statement. Offsets in `node` are in `code`. It starts on line `line` of the cell. */
export interface Statement {
  node: TopLevel;
  code: string;
  line: number;
  /** What ends after this offset was closed by the parser, and what ends at it may go on. Infinite when closed. */
  cut: number;
}

interface Reading {
  program: Program;
  code: string;
  typed: boolean;
  /** The parser supplied something. */
  completed: boolean;
  /** The last statement was made an object literal, so it ends later in `code` than in the source. */
  literal?: boolean;
}

/** The start of a function that is about to be called: `await (async () => {`, and the like. */
const WRAPPER =
  /^\s*(?:(?:const|let)\s+[\w$]+\s*=\s*)?(?:(?:await|return|void)\s*)?\(\s*async\s*(?:\(\s*\)\s*=>|function\s*[\w$]*\s*\(\s*\))\s*\{/;
const ENDS_WITH_BLOCK = /^(Function|Class)Declaration$|^(Block|Switch)Statement$/;

function countLines(text: string): number {
  return text.split('\n').length - 1;
}

/** Whether nothing that follows could extend this complete statement. */
function isSealed(node: TopLevel, code: string): boolean {
  if ('body' in node && /^(For|While|Labeled)/.test(node.type)) return isSealed(node.body as TopLevel, code);
  if (node.type === 'IfStatement') return node.alternate ? isSealed(node.alternate, code) : false;
  return ENDS_WITH_BLOCK.test(node.type) || code[node.end - 1] === ';';
}

export class CellStream {
  closed: Statement[] = [];
  open: Statement | undefined;
  /** The latest text could not be completed, so `open` is an older reading or missing. */
  behind = false;
  /** Once a statement needs TypeScript the whole cell is TypeScript, in which `f<T>(x)` means something else. */
  #typed = false;
  /** How much of the text is in closed statements or, for TypeScript, before the tail that is read again. */
  #consumed = 0;
  #line = 1;
  /** TypeScript statements that are closed, but whose end in the source is not known. */
  #closedInTail = 0;
  #lastRead = '';
  /**
   * While a wrapper is open, its body is read as if it were the top level, so that a long one is not read again with
   * every delta. When it closes, the cell is read afresh as it is.
   */
  #wrapper: 'allowed' | 'inside' | 'forbidden';

  constructor(unwraps = false) {
    this.#wrapper = unwraps ? 'allowed' : 'forbidden';
  }

  /** Reads the source so far. Returns whether the statements changed. `closed` is a new array after a fresh start. */
  read(source: string, ended: boolean): boolean {
    const text = normalize(source);
    const header = this.#wrapper === 'allowed' && !ended ? WRAPPER.exec(text.slice(this.#consumed))?.[0] : undefined;
    if (header) {
      this.#wrapper = 'inside';
      this.open = undefined;
      this.#advance(header);
    }
    const tail = text.slice(this.#consumed);
    const found = findCuts(tail);
    if (this.#wrapper === 'inside' && (ended || !found)) return this.#restart(source, ended, 'forbidden');
    const cuts = found ?? [];
    if (ended) cuts.unshift({ offset: tail.length, endings: [''], sealed: true });
    const signature = `${this.#consumed}:${cuts[0]?.offset}:${cuts[0]?.sealed}`;
    if (cuts.length === 0 || signature === this.#lastRead) return false;
    this.#lastRead = signature;

    for (const [attempt, { offset, endings, sealed }] of cuts.entries()) {
      const whole = ended && attempt === 0;
      const texts = endings.map((ending) => tail.slice(0, offset) + (whole ? '' : CUT + ending));
      const reading = this.#parseAny(texts) ?? this.#parseLiteral(texts[0]!);
      if (!reading) continue;
      if (reading.typed && !this.#typed) {
        this.#typed = true;
        return this.#restart(source, ended, this.#wrapper === 'forbidden' ? 'forbidden' : 'allowed');
      }
      this.#accept(reading, tail.slice(0, offset), sealed);
      this.behind = attempt > 0;
      return true;
    }
    this.behind = true;
    return false;
  }

  #advance(text: string): void {
    this.#consumed += text.length;
    this.#line += countLines(text);
  }

  #restart(source: string, ended: boolean, wrapper: 'allowed' | 'forbidden'): true {
    this.#wrapper = wrapper;
    this.#closedInTail = 0;
    this.closed = [];
    this.open = undefined;
    this.#consumed = 0;
    this.#line = 1;
    this.#lastRead = '';
    this.read(source, ended);
    return true;
  }

  #parseAny(texts: string[]): Reading | undefined {
    for (const typed of this.#typed ? [true] : [false, true]) {
      for (const text of texts) {
        try {
          const code = typed ? stripTypes(text) : text;
          // A cut inside a type goes with the type, and there is nothing to run there.
          if (code.includes(CUT) !== text.includes(CUT)) continue;
          const program = parseJavaScript(code);
          if (!typed && hasTypeArguments(program, code)) break;
          return { program, code, typed, completed: text.includes(CUT) && !text.endsWith(CUT) };
        } catch {
          // The next ending may fit.
        }
      }
    }
    return undefined;
  }

  /** Braces that are valid as a block make the same calls as the object would, so only the others need this. */
  #parseLiteral(text: string): Reading | undefined {
    const offset = findFinalBraces(text, readTokens(text));
    const reading = offset === undefined ? undefined : this.#parseAny([asLiteral(text, offset)]);
    return reading && endsWithLiteral(reading.program) ? { ...reading, literal: true } : undefined;
  }

  #accept({ program, code, typed, completed, literal }: Reading, source: string, sealed: boolean): void {
    const marker = code.lastIndexOf(CUT);
    const cut = marker < 0 ? code.length : marker;
    const nodes = program.body.filter((node) => node.start < cut);
    const last = nodes.at(-1);
    const lastIsClosed = !last || (last.end <= cut && (sealed || isSealed(last, code)));
    const closed = lastIsClosed ? nodes : nodes.slice(0, -1);
    let line = this.#line;
    let offset = 0;
    const lineOf = ({ start }: TopLevel): number => (line += countLines(code.slice(offset, (offset = start))));

    for (const node of closed.slice(this.#closedInTail))
      this.closed.push({ node, code, line: lineOf(node), cut: Infinity });
    this.open = lastIsClosed ? undefined : { node: last, code, line: lineOf(last), cut };

    // Offsets in stripped TypeScript are not those of the source, so it advances only when the whole tail is closed.
    const typedAdvance = lastIsClosed && !completed && (sealed || source.endsWith(';'));
    const end = (closed.at(-1)?.end ?? 0) - (literal && lastIsClosed ? LITERAL_PREFIX.length : 0);
    const advance = typed ? (typedAdvance ? source.length : 0) : end;
    this.#closedInTail = advance > 0 ? 0 : Math.max(this.#closedInTail, closed.length);
    this.#advance(source.slice(0, advance));
  }
}
