// Statements. Every loop is bounded, and a function calls only those declared before it, or itself on a counter.
import fc from 'fast-check';
import { atoms, expressions } from './expressions.js';
import { featured } from './featured.js';
import { restores } from '../kinds.js';
import { code, declare, inner, literal, outside, variable, when, within } from '../scope.js';
import type { Code, Piece, Scope, Type, Variable } from '../scope.js';

const { string, number, boolean, list, record, path } = expressions;
const DATA = { string, number, list, record, map: code`(new Map([[${string}, ${string}]]))` };

export function printStatements(statements: Code[], scope: Scope): string {
  const print = (statement: Code) => {
    const text = statement(scope);
    return `${/^[([`]/.test(text) ? ';' : ''}${text}${scope.semicolons && !text.endsWith('}') ? ';' : ''}`;
  };
  return statements.map(print).join('\n');
}

/** Objects with hidden state. */
const COPIED_BOXES = [
  '(() => { let text = ""; return { add: (more) => (text = (text + more).slice(-9)), get text() { return text; } }; })()',
  'new (class { text = "c"; add(more) { return (this.text = (this.text + more).slice(-9)); } })()',
  'new (class { #text = "p"; add(more) { return (this.#text = more); } get text() { return this.#text; } })()',
  'new (class extends Array { add(more) { return String(this.push(more)); } get text() { return this.at(-1) ?? ""; } })()',
];
const UNCOPIED_BOXES = [
  'new Proxy({ text: "x", add(more) { return (this.text = more); } }, { set: (to, key, value) => Reflect.set(to, key, value.slice(-4) + "!") })',
  '({ text: "g", ids: (function* () { for (let n = 0; ; n++) yield n; })(), add() { return (this.text = "id" + this.ids.next().value); } })',
  '((seen) => ({ add(more) { seen.set(this, more); return more; }, get text() { return seen.get(this) ?? "w"; } }))(new WeakMap())',
];
const box = when(({ kinds }) => restores(kinds), literal(...COPIED_BOXES), literal(...COPIED_BOXES, ...UNCOPIED_BOXES));

function declareData(type: keyof typeof DATA): Piece {
  return fc.oneof(
    declare(type, DATA[type], (name, value) => `const ${name} = ${value}`),
    declare(type, DATA[type], (name, value) => `let ${name} = ${value}`, true),
    declare(type, DATA[type], (name, value) => `var ${name} = ${value}`, true),
  );
}

export const declaration = fc.oneof(
  ...(['string', 'string', 'string', 'number', 'list', 'list', 'record', 'map'] as const).map(declareData),
  declare('string', record, (name, value) => `const { name: ${name} } = ${value}`),
  declare('string', list, (name, value) => `let [${name} = "default"] = ${value}`, true),
  declare('box', box, (name, value) => `const ${name} = ${value}`),
);

const target = (type: Type) =>
  variable(type, `({ spare: ${type === 'string' ? '""' : 0} }).spare`, { assignable: true });
const mutation = fc.oneof(
  code`${target('string')} ${literal('=', '=', '||=', '&&=')} ${string}`,
  code`${target('string')} += ${string}.slice(-2)`,
  code`${target('number')}${literal('++', ' += 2')}`,
  code`${target('list')} = ${list}`,
  code`${target('record')} = ${record}`,
  code`[${target('string')}, ${target('number')}] = [${string}, ${number}]`,
  code`${fc.oneof(atoms.list, code`${record}.items`)}.${literal('push', 'push', 'unshift')}(${string})`,
  code`${atoms.list}${literal('.sort()', '.reverse()', '.length = 0', '.splice(0, 1)')}`,
  code`${atoms.list}[0] = ${string}`,
  code`${record}.name = ${string}`,
  code`Object.assign(${atoms.record}, { size: ${number} })`,
  code`${atoms.map}.set(${string}, ${string})`,
  code`${atoms.map}.delete(${string})`,
);

export const print = code`console.log(${fc.oneof(string, string, number, list, record, atoms.map)})`;
const awaiting = (piece: Piece) => when((scope) => scope.canAwait, piece, print);
const write = awaiting(
  fc.oneof(
    { weight: 4, arbitrary: code`await save({ path: ${path}, text: ${string} })` },
    {
      weight: 1,
      arbitrary: code`await ${literal('clearFolder()', 'shout()', 'new Promise((resolve) => setTimeout(resolve, 1))')}`,
    },
  ),
);

const jump = fc.tuple(fc.constantFrom('break', 'continue'), fc.nat(2)).map(([keyword, out]): Code => {
  return ({ loops }) => (loops.length === 0 ? 'void 0' : `${keyword} ${out === 0 ? loops[0] : ''}`.trim());
});
const exit = fc.oneof(
  { weight: 4, arbitrary: jump },
  { weight: 1, arbitrary: code`return ${string}` },
  { weight: 1, arbitrary: code`throw new ${literal('Error', 'RangeError')}(${string})` },
);
const check = fc.oneof(
  { weight: 4, arbitrary: code`if (${boolean}) ${exit}` },
  { weight: 1, arbitrary: code`${list}[1].length` },
);
const read = awaiting(code`console.log(await ${fc.oneof(code`load(${path})`, literal('paths("dir/")'))})`);
const simple = fc.oneof(print, read, declaration, declaration, mutation, mutation, write, check);

const named = (name: string, type: Type): Variable[] => [{ name, type }];

/** Either a `leaf`, or a statement with `statement`s inside it. */
function compound(statement: Piece, leaf = simple): Piece {
  const statements = fc.array(statement, { minLength: 1, maxLength: 3 }).map((parts): Code => {
    return (scope) => printStatements(parts, scope);
  });
  const body = (...declared: Variable[]) => within({}, declared, statements);
  const block = (...declared: Variable[]) => code`{\n${body(...declared)}\n}`;
  const loop = (head: Piece, declared: Variable[], first: Piece = literal('')): Piece =>
    fc.tuple(head, first, statements, fc.boolean()).map(([printHead, printFirst, printBody, labelled]) => (scope) => {
      const label = labelled ? scope.freshName() : '';
      const inside = inner(scope, { loops: [...scope.loops, label] }, declared);
      const header = printHead(outside(scope, declared));
      return `${label && `${label}: `}${header} {\n${printFirst(inside)}${printBody(inside)}\n}`;
    });
  const functionBody = (canAwait: boolean, ...declared: Variable[]) =>
    within({ canAwait, loops: [] }, declared, code`{\n${statements};\nreturn ${string}\n}`);
  const text = named('text', 'string');
  const each = named('each', 'string');
  const index = named('i', 'number');

  const loops = fc.oneof(
    loop(code`for (const each of ${list}.slice(0, 3))`, each),
    loop(code`for (let i = 0; i < ${literal('2', '3')}; i++)`, index),
    loop(code`for (const [i, each] of ${list}.slice(0, 2).entries())`, [...index, ...each]),
    loop(code`for (const each in ${record})`, each),
    loop(code`for (let i = 0; i++ < 3 && ${literal('true', 'Math.random() < 2')}; )`, index),
    loop(
      code`for (let queue = ${list}.slice(0, 2), i = 0; queue.length > 0 && i < 4; i++)`,
      [...index, ...each, ...named('queue', 'list')],
      literal('const each = queue.shift();\n'),
    ),
    code`{\nlet turns = 0;\n${loop(literal('while (true)'), [], literal('if (++turns > 2) break;\n'))}\n}`,
    code`{\nlet turns = 0;\n${loop(code`while (turns++ < 3 && ${boolean})`, [])}\n}`,
    awaiting(
      loop(
        code`for await (const each of (async function* (all) { for (const one of all) yield ask(one); })(${list}.slice(0, 3)))`,
        each,
      ),
    ),
    code`${list}.slice(0, 3).forEach((each) => ${functionBody(false, ...each)})`,
  );
  const branches = fc.oneof(
    code`if (${boolean}) ${block()}`,
    code`if (${boolean}) ${block()} else ${block()}`,
    code`switch (${number} % 3) {\ncase 0: ${block()}\ncase 1: ${block()} break;\ndefault: ${block()}\n}`,
  );
  const handlers = fc.oneof(
    code`try ${block()} catch (error) {\nconst text = error.name + error.message.length;\n${body(...text)}\n}`,
    code`try ${block()} catch ${block()} finally ${block()}`,
    code`try ${block()} finally ${block()}`,
  );
  const functions = fc.oneof(
    declare('helper', functionBody(true, ...text), (name, value) => `async function ${name}(text) ${value}`),
    declare('helper', functionBody(true, ...text), (name, value) => `const ${name} = async (text) => ${value}`),
    declare('formatter', functionBody(false, ...text), (name, value) => `function ${name}(text) ${value}`),
    declare('helper', within({ canAwait: true }, text, string), (name, value) => {
      return `const ${name} = async (text, depth = 2) => depth ? ${name}(${value}, depth - 1) : text`;
    }),
    awaiting(code`await (async () => ${functionBody(true)})()`),
    awaiting(
      code`{\nconsole.log(await hoisted(${string}));\nasync function hoisted(text) ${functionBody(true, ...text)}\n}`,
    ),
    awaiting(code`{\nconst later = ask(${string}).catch(() => "failed");\n${body()};\nconsole.log(await later)\n}`),
  );
  return fc.oneof({ withCrossShrink: true }, leaf, leaf, leaf, leaf, loops, branches, handlers, functions);
}

export const statement = compound(compound(simple));
export const featuredStatement = fc.oneof(featured, compound(fc.oneof(featured, simple), featured));

/** A cell's last statement. It is always an expression or a `return`, so the cell's value is beyond doubt. */
export const ending = fc.oneof(print, code`${literal('', 'return ')}${fc.oneof(string, list, record, atoms.map)}`);
