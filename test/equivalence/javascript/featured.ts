// The statements that put a case's kinds to use. Their parts are simple, since the code around them gives the variety.
import fc from 'fast-check';
import { atoms } from './expressions.js';
import type { Kind } from '../kinds.js';
import { code, declare, literal, variable, type Code, type Piece } from '../scope.js';

const text = fc.oneof(atoms.string, code`(await ask(${atoms.string}))`);
const path = literal('"dir/0"', '"dir/1"', '"top"');
const note = literal('"note/0"', '"note/0"', '"note/1"');
const shown = (call: Piece) => code`console.log(await ${call})`;
const caught = (call: Piece) => shown(code`${call}.catch((error) => error.message)`);

/** A change to a file or a note, and then a read of the same one. */
function thenRead(name: Piece, change: (name: string, text: string) => string, reader: string): Piece {
  return fc.tuple(name, atoms.string).map(([printName, printText]) => (scope) => {
    return `${change(printName(scope), printText(scope))};\nconsole.log(await ${reader}(${printName(scope)}))`;
  });
}

const calling = (tools: string[], name: Piece, reader: string) =>
  fc.oneof(
    ...tools.map((tool) =>
      thenRead(
        name,
        (path, text) => `console.log(await ${tool}({ path: ${path}, text: ${text} }).catch((error) => error.message))`,
        reader,
      ),
    ),
  );

const pendingIndex = code`(await ask(${atoms.string})).charCodeAt(0) % 2`;
const pendingName = code`(await judge(${atoms.string})) ? "low" : "high"`;
/** A container of two lists, a way to reach one by a pending key, and a way to reach the first. */
const container = fc.oneof(
  fc.tuple(literal('[["l"], ["h"]]'), code`[${pendingIndex}]`, literal('[0]')),
  fc.tuple(literal('{ low: [], high: ["h"] }'), code`[${pendingName}]`, literal('.low')),
  fc.tuple(literal('new Map([["low", ["l"]], ["high", []]])'), code`.get(${pendingName})`, literal('.get("low")')),
);
const listChange = fc.oneof(
  code`.push(${atoms.string})`,
  code`[0] = ${atoms.string}`,
  literal('.length = 0', '.pop()'),
);
const changedByKey = fc.tuple(container, listChange, fc.boolean()).map(([parts, printChange, aliased]): Code => {
  return (scope) => {
    const [value, reach, first, change] = [...parts, printChange].map((part) => part(scope));
    const [whole, found, list] = [scope.freshName(), scope.freshName(), scope.freshName()];
    scope.variables.push({ name: list, type: 'list' });
    return [
      `const ${whole} = ${value}`,
      `const ${list} = ${whole}${first}`,
      aliased ? `const ${found} = ${whole}${reach};\n${found}${change}` : `${whole}${reach}${change}`,
      `console.log(await show(${list}))`,
    ].join(';\n');
  };
});

const privateBox = literal(
  'new (class { #parts = ["p"]; add(more) { return String(this.#parts.push(more)); } get text() { return this.#parts.slice(-2).join(""); } })()',
  'new (class { #n = 0; #next() { return ++this.#n; } add(more) { return more.slice(-4) + this.#next(); } get text() { return #n in this ? "n" + this.#n : ""; } })()',
  'new (class extends (class { #text = "base"; set(more) { this.#text = more; } get text() { return this.#text; } }) { #text = "own"; add(more) { this.set(this.#text); return (this.#text = more); } })()',
);

/** It is awaited at once, since a promise that an aborted cell leaves pending never settles. */
const settled = declare(
  'promise',
  fc.oneof(
    code`ask(${atoms.string})`,
    code`load(${path}).then((text) => text + "!")`,
    code`Promise.resolve(${atoms.string})`,
    code`Promise.reject(new RangeError(${atoms.string}))`,
  ),
  (name, value) => `const ${name} = ${value};\nawait ${name}.catch(() => {})`,
);
const promise = variable('promise', 'Promise.resolve("d")');

const STATEMENTS: Partial<Record<Kind, Piece>> = {
  neighbours: fc.oneof(
    shown(code`load(${path})`),
    code`await save({ path: ${path}, text: ${atoms.string} })`,
    calling(['handOver', 'handOver', 'handOver', 'handOverToNew'], path, 'load'),
  ),
  stamps: fc.oneof(shown(code`peek(${note})`), calling(['scribble'], note, 'peek')),
  children: fc.oneof(
    shown(code`consult(${text})`),
    caught(code`survey(${path})`),
    shown(code`Promise.all([consult(${atoms.string}), survey(${path})])`),
    calling(['delegate', 'delegate', 'commission'], path, 'load'),
  ),
  approvals: calling(['sign', 'peekIfAllowed'], note, 'peek'),
  'slow-approvals': calling(['confirm', 'loadIfAllowed'], path, 'load'),
  'listener-aborts': code`for (const word of ["k", "l", "m", "n"]) console.log(await ${literal('ask', 'narrow')}(word))`,
  kills: code`await save({ path: ${path}, text: ${text} })`,
  suspensions: fc.oneof(
    caught(code`save({ path: ${path}, text: await ask(${text}) })`),
    // Only the first item may fail. Otherwise timing would decide which failure is seen, or one would go unhandled.
    shown(code`Promise.all([ask(${text}), load(${path}), narrow(${atoms.string}).catch(() => "refused")])`),
    code`for (const word of ["k", "l", "m"]) console.log(await ask(word), await load(${path}))`,
  ),
  'pending-keys': changedByKey,
  'private-fields': fc.oneof(
    declare('box', privateBox, (name, value) => `const ${name} = ${value};\nawait show(${name}.add("z"))`),
    shown(code`ask(${atoms.box}.add(${text}))`),
    shown(code`ask(${atoms.box}.text)`),
  ),
  promises: fc.oneof(
    settled,
    shown(code`ask(await ${promise}.catch((error) => error.name))`),
    caught(code`${promise}.then((item) => ask(item))`),
  ),
};

/** A statement for one of the case's kinds. */
export const featured: Piece = fc.tuple(fc.nat(5), fc.record(STATEMENTS)).map(([index, statements]) => (scope) => {
  const fitting = scope.kinds.flatMap((kind) => statements[kind] ?? []);
  return scope.canAwait && fitting.length > 0 ? fitting[index % fitting.length](scope) : 'void 0';
});
