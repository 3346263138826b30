// Expressions, by type. Strings and lists are clipped where they grow, so that loops cannot blow them up.
import fc from 'fast-check';
import { code, literal, variable, when, within, type Piece, type Scope } from '../scope.js';

export const atoms = {
  string: fc.oneof(
    { weight: 1, arbitrary: literal('"a"', '"b"', '""', "'})'", '"é😀"', '"ask(1)"') },
    { weight: 3, arbitrary: variable('string', '"c"') },
  ),
  number: fc.oneof(literal('0', '1', '2'), variable('number', '3')),
  list: variable('list', '["p", "q"]'),
  record: variable('record', '({ name: "r", size: 1, items: ["i"] })'),
  map: variable('map', '(new Map([["a", "m"]]))'),
  helper: variable('helper', 'tools.ask'),
  formatter: variable('formatter', 'String'),
  box: variable('box', '({ text: "t", add(text) { return text; } })'),
};

const alone = (scope: Scope) => !scope.racing;
const item = [{ name: 'item', type: 'string' as const }];
const synchronous = (piece: Piece) => within({ canAwait: false }, item, piece);
const racing = (piece: Piece) => within({ canAwait: true, racing: true }, item, piece);

/** Awaits a pure or read call. While racing, a failure gives `fallback`. */
function awaited(call: Piece, fallback: Piece): Piece {
  const caught = code`(await ${call}.catch(() => ${fallback}))`;
  return when((scope) => scope.canAwait, when(alone, code`(await ${call})`, caught), fallback);
}

/** An expression that awaits, and may throw or change something. */
function exclusive(piece: Piece, fallback: Piece): Piece {
  return when((scope) => scope.canAwait && alone(scope), piece, fallback);
}

const lookalike = literal(
  ...['1', '"1"', '1n', '0', '-0', 'NaN', 'null', 'undefined', '[]', '{}', '[undefined]', '{ a: undefined }'],
  ...['new Map([[1, 2]])', 'new Map([[1, 3]])', 'new Set([1])', 'new Date(1)', '/a/g', '1, 2', ''],
);

type Expressions = Record<'string' | 'number' | 'boolean' | 'list' | 'record' | 'path', Piece>;

function compose({ string, number, boolean, list, record, path }: Expressions): Expressions {
  const call = fc.oneof(
    awaited(code`${literal('ask', 'tools.ask', 'tools["ask"]', 'narrow')}(${string})`, atoms.string),
    awaited(code`load(${path})`, atoms.string),
    fc.oneof(
      exclusive(code`(await ${atoms.helper}(${string}))`, atoms.string),
      awaited(code`ask(${string}).then((item) => ${synchronous(string)})`, atoms.string),
      awaited(code`show(${fc.oneof(lookalike, list, record, atoms.map)})`, atoms.string),
      when(alone, code`askNow(${string})`, atoms.string),
    ),
  );
  const derived = fc.oneof(
    code`(${string} + ${fc.oneof(string, number)}).slice(-16)`,
    code`\`\${${string}}:\${${fc.oneof(boolean, number, list)}}\`.slice(-16)`,
    code`${string}.${literal('toUpperCase()', 'trim()', 'slice(1)', 'replace(/[a-f]/g, (c) => c.toUpperCase())')}`,
    code`(${boolean} ? ${string} : ${string})`,
    code`(${string} ${literal('||', '&&', '??')} ${string})`,
    code`(${list}.at(${literal('0', '-1')}) ?? ${string})`,
    code`${list}.join("").slice(-16)`,
    code`${record}${literal('.name', '?.name', '["name"]')}`,
    code`JSON.stringify(${fc.oneof(record, list, code`[...${atoms.map}]`)}).slice(-24)`,
    code`(${atoms.map}.get(${string}) ?? "none")`,
    code`${atoms.box}.text`,
    code`(typeof ${string})`,
    when(alone, code`${atoms.formatter}(${string})`, string),
    when(alone, code`${atoms.box}.add(${string})`, string),
    when(alone, code`(${atoms.list}.${literal('pop', 'shift')}() ?? "empty")`, string),
  );
  return {
    string: fc.oneof({ withCrossShrink: true }, atoms.string, call, call, derived, derived),
    number: fc.oneof(
      atoms.number,
      code`${fc.oneof(string, list)}.length`,
      code`${fc.oneof(record, atoms.map)}.size`,
      code`((${number} ${literal('+', '*', '^')} ${number}) % 7)`,
      code`(parseInt(${string}, 16) % 5 || 0)`,
      code`${list}.indexOf(${string})`,
      code`${list}.reduce((total, item) => total + ${synchronous(number)}, 0)`,
      awaited(
        code`Promise.all([sample(${atoms.string}), sample("a"), sample("a")]).then((all) => new Set(all).size)`,
        atoms.number,
      ),
    ),
    boolean: fc.oneof(
      literal('true', 'false', '(Math.random() < 2)', '(Date.now() > 0)'),
      code`(${string} ${literal('<', '>=')} "8")`,
      code`(${string} ${literal('===', '!==', '==')} ${string})`,
      code`(${number} % 2 === 0)`,
      code`${fc.oneof(string, list)}.includes(${string})`,
      code`${atoms.map}.has(${string})`,
      code`${list}.${literal('some', 'every')}((item) => ${synchronous(boolean)})`,
      code`(!${boolean} ${literal('&&', '||')} ${boolean})`,
      awaited(code`judge(${string})`, literal('false')),
    ),
    list: fc.oneof(
      atoms.list,
      code`[${string}, ${string}]`,
      code`[...${list}, ${string}].slice(-3)`,
      code`${record}.items`,
      code`${list}.map((item) => ${synchronous(string)})`,
      code`${list}.filter((item) => ${synchronous(boolean)})`,
      code`${list}.${literal('toSorted()', 'toReversed()', 'slice(1)', 'filter(Boolean)')}`,
      code`[...${atoms.map}.${literal('keys', 'values')}()]`,
      awaited(code`paths(${literal('"dir/"', '""')})`, atoms.list),
      awaited(code`Promise.all(${list}.slice(0, 3).map((item) => ask(item)))`, atoms.list),
      awaited(code`Promise.all(${list}.slice(0, 3).map(async (item) => ${racing(string)}))`, atoms.list),
      awaited(
        code`Promise.allSettled([ask(${atoms.string}), narrow("b")]).then((all) => all.map((one) => one.value ?? one.reason.name))`,
        atoms.list,
      ),
    ),
    record: fc.oneof(
      atoms.record,
      awaited(code`${literal('find', 'lookUp')}(${string})`, atoms.record),
      code`({ name: ${string}, size: ${number}, items: ${list} })`,
      code`({ ...${record}, name: ${string} })`,
      code`${literal('structuredClone', 'Object.assign')}(${record})`,
    ),
    path: fc.oneof(path, path, code`("dir/" + (${number} & 1))`),
  };
}

const leaves: Expressions = {
  ...atoms,
  boolean: code`(${atoms.string} < "8")`,
  path: literal('"dir/0"', '"dir/1"', '"top"'),
};
const shallow = compose(leaves);
const kinds = Object.keys(shallow) as (keyof Expressions)[];
const mixed = Object.fromEntries(kinds.map((kind) => [kind, fc.oneof(leaves[kind], shallow[kind])])) as Expressions;

/** Up to two levels deep. Variables carry values further. */
export const expressions = compose(mixed);
