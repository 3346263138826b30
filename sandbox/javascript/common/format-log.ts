import type * as Util from 'node:util';
import { readableLog } from '../../process/readable.js';

type Printer = Pick<typeof Util, 'formatWithOptions'> & {
  inspect(value: unknown, options: Util.InspectOptions): string;
};

/** What `console.log` prints: Node's text, with the objects made readable. A string that is given by itself is left alone. */
export function formatLog(printer: Printer, parts: unknown[], options: Util.InspectOptions): string {
  const show = (part: unknown): string =>
    typeof part === 'string' ? part : readableLog(printer.inspect(part, options));
  const [first] = parts;
  if (typeof first !== 'string' || !first.includes('%')) return parts.map(show).join(' ');
  const used = 1 + (first.replaceAll('%%', '').match(/%[sdifjoOc]/g)?.length ?? 0);
  if (parts.length <= used) return printer.formatWithOptions(options, ...parts);
  return printer.formatWithOptions(options, ...parts.slice(0, used), parts.slice(used).map(show).join(' '));
}
