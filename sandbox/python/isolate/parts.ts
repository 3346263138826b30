import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type IsolatedVm from 'isolated-vm';
import { findPyodide, PYODIDE_VERSION, STANDARD_LIBRARY } from '../common/pyodide.js';
import { wasm } from '../guest/machine/emscripten.js';

export type Role = 'real' | 'shadow';

/** What every Python isolate of a process is made from. */
export interface Parts {
  /** A script whose value is the machine's class and Pyodide's module factory. */
  script: string;
  /** V8's code cache for it, once an isolate has compiled it. */
  cachedData?: IsolatedVm.ExternalCopy<ArrayBuffer>;
  /** CPython, compiled. The isolates of a process share its code, and what V8 learns of it. */
  wasm: object;
  files: [path: string, bytes: Uint8Array][];
  /** The Python that turns a new interpreter into the role's image. */
  setup: string;
  /** Changes with anything that the image depends on. */
  key: string;
}

const GUEST_PACKAGES = '/lib/sptc';

/** Isolates read shared memory where it is, so the process holds one copy however many it starts. */
export function share(bytes: Uint8Array): Uint8Array {
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
  shared.set(bytes);
  return shared;
}

/**
 * An isolate has no module loader, so Pyodide's one function becomes an expression. Nothing is linked dynamically here,
 * so the table of 8,000 symbols for that is left out: it took a third of an isolate's start, and of its memory.
 */
function asExpression(module: string): string {
  const factory = module.replace(/export default \w+;?\s*$/, '');
  return `(${factory.replaceAll('import.meta.url', '""').replace('updateGOT(origExports);', '')})`;
}

export function readParts(role: Role): Parts {
  const pyodide = findPyodide();
  const guest = fileURLToPath(new URL('../guest/', import.meta.url));
  const machine = readFileSync(join(guest, 'machine/index.js'), 'utf8');
  const factory = asExpression(readFileSync(join(pyodide, 'pyodide.asm.mjs'), 'utf8'));
  const script = `"use strict"; (() => {${machine}; return [exported.Machine, ${factory}]})()`;
  const sources = readdirSync(guest, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.py'))
    .sort()
    .map((path): [string, Uint8Array] => [
      `${GUEST_PACKAGES}/${path.replaceAll(sep, '/')}`,
      new Uint8Array(readFileSync(join(guest, path))),
    ]);
  const setup = `import sys; sys.path.append("${GUEST_PACKAGES}"); import sptc_common.image as image; image.prepare("sptc_${role}")`;

  // Which WebAssembly features V8 has decides an address in the image, and `time` reads the zone once.
  const hash = createHash('sha256').update([script, setup, process.env.TZ, new Date(0).getTimezoneOffset()].join());
  for (const [path, bytes] of sources) hash.update(path).update(bytes);
  const node = process.versions.node.split('.')[0];
  return {
    script,
    wasm: new wasm.Module(readFileSync(join(pyodide, 'pyodide.asm.wasm'))),
    files: [[STANDARD_LIBRARY, share(readFileSync(join(pyodide, 'python_stdlib.zip')))], ...sources],
    setup,
    key: `${role}-pyodide${PYODIDE_VERSION}-node${node}-${hash.digest('hex').slice(0, 24)}`,
  };
}
