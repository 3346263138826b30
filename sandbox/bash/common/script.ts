// Puts together the one script that a bash isolate runs: just-bash, the two libraries that it imports, and a guest.
//
// just-bash exports only its `Bash` class, which forgets everything but files after each script and cannot be stepped
// through. So its bundle is wrapped in a function that returns the classes underneath, by the names that they have in
// the pinned version. guest/shell/just-bash.ts says what each is.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findJustBash, findPackage } from './just-bash.js';

export type GuestName = 'real' | 'shadow';

const INTERNALS = {
  Bash: 'ch',
  InMemoryFs: 'ir',
  Interpreter: 'ia',
  Parser: 'xe',
  ExecutionScope: 'kl',
  LimitError: 'C',
  commandNames: 'aN',
  detach: 'th',
  serialize: 'ow',
  textOfOutput: 'Uc',
  decodeBytes: 'fe',
  encodeBytes: 'Pn',
};
/** What the guest replaces in it. */
const REPLACED = { guardContext: 'Y3', firstDescriptor: 'I4', longestRange: 'Go' };
/** The places where `${#text}` and `${text:i:n}` list a text's characters (see guest/shell/characters.ts). */
const LISTING = /\[\.\.\.n\](?=\.length\)\}async function Mw|,a=s;)/g;

const IMPORT = /import(?:\{[^}]*\}|\*as \w+ | \w+ )from"[\w:-]+";/g;
const EXPORT = /export\{[^}]*\};/;

function library(name: string, file: string, justBash: string): string {
  const folder = findPackage(name, join(justBash, 'package.json'));
  if (!folder) throw new Error(`just-bash is installed without ${name}, which it depends on. Install it again.`);
  return `((exports, module) => {${readFileSync(join(folder, file), 'utf8')}\n;return exports})({}, {})`;
}

/** A function of the process's services, which gives the guest's exports. */
export function readScript(guest: GuestName): string {
  const folder = findJustBash();
  const bundle = readFileSync(join(folder, 'dist/bundle/browser.js'), 'utf8')
    .replace(IMPORT, '')
    .replace(EXPORT, '')
    .replace(LISTING, 'replacements.charactersOf(n)');
  const internals = Object.entries(INTERNALS).map(([name, bound]) => `${name}: ${bound}`);
  const replacements = Object.entries(REPLACED).map(([name, bound]) => `${bound} = replacements.${name};`);
  // The other imports are zlib and turndown, for commands that are left out.
  return `(function (services) {
    'use strict';
    function loadJustBash(replacements) {
      const ui = ${library('sprintf-js', 'src/sprintf.js', folder)}.sprintf;
      const U2 = ${library('diff', 'dist/diff.min.js', folder)};
      const O9 = () => { throw new Error('compressed files cannot be read'); };
      ${bundle}
      ;${replacements.join('')}
      return { ${internals.join(', ')} };
    }
    ${readFileSync(new URL(`../guest/${guest}/index.js`, import.meta.url), 'utf8')}
    return (method, args) => exported.guest[method](...args);
  })`;
}
