import { unwrap } from '../../process/unwrap.js';

const ANONYMOUS_FUNCTION = /^(?:\s|\/\/.*\n)*(?=(?:async\s+)?function\s*\()/;

/** The code in a cell's text. A cell that is only an anonymous function is made one that parses. */
export function normalize(source: string): string {
  return unwrap(source).replace(ANONYMOUS_FUNCTION, '$&export default ');
}
