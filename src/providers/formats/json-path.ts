// Builds a value from the JSON paths (RFC 9535) at which Gemini streams its leaves, such as `$.steps[0]['full name']`.
export type Path = (string | number)[];

const STEP = /\.([^.[]+)|\[(\d+)\]|\['((?:[^'\\]|\\.)*)'\]|\["((?:[^"\\]|\\.)*)"\]/gy;

function unquote(quoted: string): string {
  return JSON.parse(
    `"${quoted.replace(/\\.|"/g, (found) => (found === "\\'" ? "'" : found === '"' ? '\\"' : found))}"`,
  );
}

/** Throws unless `text` names one place below the root. */
export function parsePath(text: string): Path {
  const steps = [...text.slice(1).matchAll(STEP)];
  if (steps.length === 0 || text !== `$${steps.map(([step]) => step).join('')}`) {
    throw new SyntaxError(`Not a path to one value: ${text}`);
  }
  return steps.map(([, name, index, single, double]) => name ?? (index ? Number(index) : unquote((single ?? double)!)));
}

/** Replaces the value at `path`, making the containers on the way. Throws if the path does not fit what is there. */
export function update(root: object, path: Path, change: (value: unknown) => unknown): void {
  let parent: unknown = root;
  for (const [depth, step] of path.entries()) {
    const fits = Array.isArray(parent) ? typeof step === 'number' && step <= parent.length : typeof step === 'string';
    if (!fits || typeof parent !== 'object' || parent === null) throw new TypeError(`No place for ${step}`);
    const old: unknown = Object.getOwnPropertyDescriptor(parent, step)?.value;
    const next = path[depth + 1];
    const value = next === undefined ? change(old) : (old ?? (typeof next === 'number' ? [] : {}));
    // Defined and not assigned, so that `__proto__` is a key like any other.
    Object.defineProperty(parent, step, { value, writable: true, enumerable: true, configurable: true });
    parent = value;
  }
}
