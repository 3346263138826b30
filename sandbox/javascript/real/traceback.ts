// Leads from an error to its cause, where that is in a function of an earlier cell. The model cannot count lines in code
// that it wrote many turns ago, so each frame quotes its line, as Python's do.
//
//     Traceback (most recent call last):
//       line 1: count('pass 3')
//       line 3 of cell 1, in count: return +found[1];
import { HOISTED } from '../common/marks.js';

/** Past this, the oldest sources are forgotten. Their frames keep their names and line numbers. */
const MAX_SOURCE_CHARS = 1_000_000;
const MAX_LINE_CHARS = 200;
const FRAME = /\n +at (?:async )?(?:(?:new )?(\S+)[^\n(]* \()?((?:cell|restored)-\d+):(\d+):(\d+)/g;

export interface Frame {
  /** `cell-N`, or `restored-N` for a function that was made again from a copy. Its lines count from its own first. */
  file: string;
  line: number;
  column: number;
  name: string | undefined;
}

/** The frames of the model's code, innermost first. */
export function framesOf(stack: string): Frame[] {
  return Array.from(stack.matchAll(FRAME), ([, name, file, line, column]) => ({
    file: file!,
    line: Number(line),
    column: Number(column),
    name:
      name
        ?.replace(/^Object\./, '')
        .replace(HOISTED, '')
        .replace(/^(eval|<anonymous>)$/, '') || undefined,
  }));
}

/** Whether the innermost frame that has any source is the program's, and not that of the printer or the like. */
export function usedByProgram(stack: string): boolean {
  return !/\n +at .*:\d+:\d+/.exec(stack)?.[0].includes('sptc:');
}

/** Where a frame is, in words. */
export function placeOfFrame({ file, line, name }: Frame, runningFile: string): string {
  const where = file.startsWith('restored')
    ? `line ${line} of a restored function`
    : `line ${line}${file === runningFile ? '' : ` of ${file === 'cell-0' ? 'the prelude' : file.replace('-', ' ')}`}`;
  return name ? `${where}, in ${name}` : where;
}

/** The sources whose functions may still run in one REPL. */
export class Sources {
  readonly #texts = new Map<string, string>();
  #chars = 0;
  #restored = 0;

  add(file: string, text: string): void {
    this.#forget(file);
    this.#texts.set(file, text);
    this.#chars += text.length;
    for (const oldest of this.#texts.keys()) {
      if (this.#chars <= MAX_SOURCE_CHARS || oldest === file) break;
      this.#forget(oldest);
    }
  }

  /** Gives the name that the function's frames are to have. */
  addRestored(text: string): string {
    const file = `restored-${++this.#restored}`;
    this.add(file, text);
    return file;
  }

  #forget(file: string): void {
    this.#chars -= this.#texts.get(file)?.length ?? 0;
    this.#texts.delete(file);
  }

  /** There is none if every frame is in the running cell, since the error's own line then says enough. */
  traceback(frames: readonly Frame[], runningFile: string): string | undefined {
    if (frames.every(({ file }) => file === runningFile)) return undefined;
    const lines = frames.map((frame) => {
      const source = this.#texts.get(frame.file) ?? '';
      const text = source.split(/\r\n?|\n/, frame.line)[frame.line - 1]?.trim();
      return `  ${placeOfFrame(frame, runningFile)}${text ? `: ${text.slice(0, MAX_LINE_CHARS)}` : ''}`;
    });
    return ['Traceback (most recent call last):', ...new Set(lines.reverse())].join('\n');
  }
}
