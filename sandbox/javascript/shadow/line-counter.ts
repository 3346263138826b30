import type { Statement } from '../syntax/stream.js';

/** Gives the line of the cell that an offset in a statement is on. */
export function lineCounter({ code, node, line }: Statement): (offset: number) => number {
  const breaks: number[] = [];
  for (let at = code.indexOf('\n', node.start); at >= 0 && at < node.end; at = code.indexOf('\n', at + 1))
    breaks.push(at);
  return (offset) => {
    let low = 0;
    for (let high = breaks.length; low < high;) {
      const middle = (low + high) >> 1;
      if (breaks[middle]! < offset) low = middle + 1;
      else high = middle;
    }
    return line + low;
  };
}
