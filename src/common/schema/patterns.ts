// JSON Schema reads a pattern as JavaScript's Unicode mode does, which refuses much that servers in other languages
// write: `\_`, `[\w-.]`, `{id}`. Where the meaning is beyond doubt, this spells it in the strict way.

const TOKEN = /\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\\\]])*\]|\{\d*,\d*\}|\{\d+\}|[{}]/gs;
const CLASS_TOKEN = /\\[dsw]-|-\\[dsw]|\\./gis;
const NEEDLESS_ESCAPE = /^\\[^a-zA-Z\d^$\\.*+?()[\]{}|/]$/;

function compiles(pattern: string): boolean {
  try {
    new RegExp(pattern, 'u');
    return true;
  } catch {
    return false;
  }
}

function respellInClass(token: string): string {
  if (token.length === 3) return token.replace('-', '\\-');
  return token !== '\\-' && NEEDLESS_ESCAPE.test(token) ? token.slice(1) : token;
}

function respell(token: string): string {
  if (token.startsWith('[')) return token.replace(CLASS_TOKEN, respellInClass);
  if (token === '{' || token === '}') return `\\${token}`;
  return NEEDLESS_ESCAPE.test(token) ? token.slice(1) : token;
}

/** `undefined` for a pattern that JavaScript has no way to read, such as one with `\Z` or `[[:alpha:]]`. */
export function strictPattern(pattern: string): string | undefined {
  return [pattern, pattern.replace(TOKEN, respell)].find(compiles);
}
