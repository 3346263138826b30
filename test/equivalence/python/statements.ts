// Python statements. Every loop is bounded, and a function calls only those defined before it.
import fc from 'fast-check';
import { restores } from '../kinds.js';
import { code, declare, inner, literal, variable, when, within } from '../scope.js';
import type { Code, Piece, Scope, Type, Variable } from '../scope.js';
import { atoms, expressions } from './expressions.js';

const { string, number, boolean, list, record, path } = expressions;
const DATA = { string, number, list, record, map: code`{${string}: ${string}}` };

export const printStatements = (statements: Code[], scope: Scope) =>
  statements.map((statement) => statement(scope)).join('\n');

export const indented = (piece: Piece): Piece => piece.map((part) => (scope) => part(scope).replace(/^/gm, '    '));

/** Classes called `Box`, whose instances have `add(text)` and `text`. */
const COPIED_BOXES = [
  'class Box:\n    text = "c"\n    def add(self, more):\n        self.text = (self.text + more)[-9:]\n        return self.text',
  '@dataclasses.dataclass\nclass Box:\n    seen: list = dataclasses.field(default_factory=list)\n    def add(self, more):\n        self.seen.append(more)\n        return ask(more)\n    @property\n    def text(self):\n        return "".join(self.seen[-2:])',
  'class Box(list):\n    def add(self, more):\n        super().append(more)\n        return str(len(self))\n    text = property(lambda self: self[-1] if self else "")',
  'class Box:\n    __slots__ = ("text", "add")\n    def __init__(self):\n        count = 0\n        def add(more):\n            nonlocal count\n            count += 1\n            self.text = more + str(count)\n            return self.text[-9:]\n        self.text, self.add = "s", add',
];
const UNCOPIED_BOXES = [
  'class Box:\n    def __init__(self):\n        def count():\n            yield from itertools.count()\n        self.ids, self.text = count(), "g"\n    def add(self, more):\n        self.text = f"id{next(self.ids)}"\n        return self.text',
];
const box = when(({ kinds }) => restores(kinds), literal(...COPIED_BOXES), literal(...COPIED_BOXES, ...UNCOPIED_BOXES));

export const declaration = fc.oneof(
  ...(['string', 'string', 'string', 'number', 'list', 'list', 'record', 'map'] as const).map((type) =>
    declare(type, DATA[type], (name, value) => `${name} = ${value}`, true),
  ),
  declare('string', list, (name, value) => `${name}, *_ = *${value}, "default"`, true),
  declare('string', string, (name, value) => `${name}: str = ${value}`, true),
  declare('box', box, (name, value) => `${value}\n${name} = Box()`),
);

const target = (type: Type) => variable(type, `[${type === 'string' ? '""' : 0}][0]`, { assignable: true });
const mutation = fc.oneof(
  code`${target('string')} = ${string}`,
  code`${target('string')} += ${string}[-2:]`,
  code`${target('number')} += 2`,
  code`${target('list')} = ${list}`,
  code`${target('string')}, ${target('number')} = ${string}, ${number}`,
  code`${fc.oneof(atoms.list, code`${record}["items"]`)}.append(${string})`,
  code`${atoms.list}.${literal('sort()', 'reverse()', 'clear()', 'insert(0, "first")')}`,
  code`${atoms.list}.extend(${list}[:2])`,
  code`${atoms.list}[:1] = [${string}]`,
  code`del ${atoms.list}[1:]`,
  code`${record}["name"] = ${string}`,
  code`${atoms.record}.update(size=${number})`,
  code`${atoms.map}[${string}] = ${string}`,
  code`${atoms.map}.${literal('pop', 'setdefault')}(${string}, "spare")`,
);

const print = code`print(${fc.oneof(string, string, number, list, record, atoms.map)})`;
const write = fc.oneof(
  code`save(path=${path}, text=${string})`,
  code`save({"path": ${path}, "text": ${string}})`,
  literal('clearFolder()', 'shout()', 'time.sleep(0.001)'),
);
const exit = fc.oneof(
  { weight: 4, arbitrary: when(({ loops }) => loops.length > 0, literal('break', 'continue'), literal('pass')) },
  // Only the top level can await, so everything else is in a function.
  { weight: 2, arbitrary: when(({ canAwait }) => canAwait, literal('pass'), code`return ${string}`) },
  { weight: 1, arbitrary: code`raise RuntimeError(${string})` },
);
const check = fc.oneof(
  { weight: 4, arbitrary: code`if ${boolean}:${literal(' ', '\n    ')}${exit}` },
  { weight: 1, arbitrary: fc.oneof(code`${list}[1]`, code`assert ${boolean}`) },
);
const read = code`print(${fc.oneof(code`load(${path})`, literal('paths("dir/")'))})`;
export const simple = fc.oneof(print, read, declaration, declaration, mutation, mutation, write, check);

const named = (name: string, type: Type): Variable[] => [{ name, type }];

/** Either a `leaf`, or a statement with `statement`s inside it. */
export function compound(statement: Piece, leaf = simple): Piece {
  const statements = indented(
    fc.array(statement, { minLength: 1, maxLength: 3 }).map(
      (parts): Code =>
        (scope) =>
          printStatements(parts, scope),
    ),
  );
  const block = within({}, [], statements);
  /** `head` is given a fresh name, for the loop's variable. */
  const loop = (type: Type, head: (name: string, source: string) => string, source: Piece): Piece =>
    fc.tuple(source, statements).map(([printSource, printBody]) => (scope) => {
      const name = scope.freshName();
      return `${head(name, printSource(scope))}\n${printBody(inner(scope, { loops: [name] }, named(name, type)))}`;
    });
  /** An assignment would make an outer variable a local one. */
  const functionBody = (last: Piece): Piece =>
    code`${statements}\n    ${last}`.map((part) => (scope) => {
      const variables = scope.variables.map((outer) => ({ ...outer, assignable: false }));
      return part(inner({ ...scope, variables }, { canAwait: false, loops: [] }, named('text', 'string')));
    });
  const overList = loop('string', (name, items) => `for ${name} in ${items}[:3]:`, list);

  const loops = fc.oneof(
    overList,
    code`${overList}\nelse:\n${block}`,
    loop('number', (name, count) => `for ${name} in range(${count}):`, literal('2', '3')),
    loop(
      'string',
      (name, items) => `for _, ${name} in enumerate(zip(${items}, "ab")):\n    ${name} = ${name}[0]`,
      code`${list}[:]`,
    ),
    loop('number', (name, test) => `${name} = 0\nwhile ${name} < 3 and ${test}:\n    ${name} += 1`, boolean),
    loop(
      'number',
      (name) => `${name} = 0\nwhile True:\n    ${name} += 1\n    if ${name} > 2:\n        break`,
      literal(''),
    ),
    loop(
      'string',
      (name, items) => `${name}s = deque(${items}[:2])\nwhile ${name}s:\n    ${name} = ${name}s.popleft()`,
      list,
    ),
    loop('string', (name, items) => `for ${name} in (ask(w) for w in ${items}[:3]):`, list),
  );
  const branches = fc.oneof(
    code`if ${boolean}:\n${block}`,
    code`if ${boolean}:\n${block}\n${fc.oneof(literal('else'), code`elif ${boolean}`)}:\n${block}`,
    code`match ${number} % 3:\n${indented(code`case 0:\n${block}\ncase 1 | 4:\n${block}`)}`,
  );
  const handlers = fc.oneof(
    code`try:\n${block}\nexcept ${literal('Exception', 'ToolError')} as error:\n    print(type(error).__name__)\n${block}`,
    code`try:\n${block}\nexcept:\n${block}\nelse:\n${block}`,
    code`try:\n${block}\nfinally:\n${within({ loops: [] }, [], indented(fc.oneof(print, write, mutation)))}`,
    code`with contextlib.suppress(${literal('ToolError', 'RuntimeError, IndexError')}):\n${block}`,
  );
  const decorator = literal('', '', '@functools.cache\n');
  const functions = fc.oneof(
    declare('helper', code`${decorator}def NAME(text):\n${functionBody(code`return ${string}`)}`, (name, value) =>
      value.replace('NAME', name),
    ),
    declare('helper', within({ canAwait: false }, named('text', 'string'), string), (name, value) => {
      return `${name} = lambda text, depth=2: ${name}(${value}, depth - 1) if depth else text`;
    }),
    declare('list', functionBody(code`yield ${string}`), (name, value) => {
      return `def make_${name}(text):\n    yield ask(text)\n${value}\n${name} = list(make_${name}("g"))`;
    }),
  );
  return fc.oneof({ withCrossShrink: true }, leaf, leaf, leaf, leaf, loops, branches, handlers, functions);
}

export const statement = compound(compound(simple));

export const ending = fc.oneof(print, string, list, record, atoms.map);
