// Python expressions, by type. None depends on the order of a set, or on which of two threads runs first.
import fc from 'fast-check';
import { code, literal, variable, when, type Piece } from '../scope.js';

type Family = Record<'string' | 'number' | 'boolean' | 'list' | 'record' | 'path', Piece>;

export const atoms = {
  string: fc.oneof(variable('string', '"a"'), variable('string', '"b"'), literal('"a"', "'b'", '""', '"é😀"')),
  number: fc.oneof(variable('number', '2'), literal('0', '1', '3')),
  boolean: literal('True', 'False', '(random.random() < 2)'),
  list: fc.oneof(variable('list', '["x"]'), variable('list', '["x", "y"]'), literal('[]', '["p", "q", "p"]')),
  record: variable('record', '{"name": "n", "size": 1, "items": ["i"]}'),
  map: variable('map', '{"a": "m"}'),
  path: literal('"dir/0"', '"dir/1"', '"top"'),
};

/** A cell that awaits at its top level has a running loop, in which CPython refuses `asyncio.run`. */
export const awaited = (coroutine: Piece): Piece =>
  when(
    ({ kinds }) => kinds.includes('promises'),
    when(({ canAwait }) => canAwait, code`(await ${coroutine})`, literal('["cannot await"]')),
    code`asyncio.run(${coroutine})`,
  );

function deeper({ string, number, boolean, list, record, path }: Family): Family {
  const few = code`${list}[:3]`;
  const calls = fc.oneof(
    code`ask(${string})`,
    code`${literal('ask', 'narrow', 'tools.ask', 'tools["askNow"]')}(${string})`,
    code`load(${path})`,
    code`show(${fc.oneof(list, record, number, boolean)}, ${string})`,
    code`show(${literal('', 'None, b"x", ')}text=${string}, big=2 ** 70)`,
    code`${variable('helper', 'ask')}(${string})`,
  );
  return {
    string: fc.oneof(
      { weight: 3, arbitrary: string },
      { weight: 5, arbitrary: calls },
      fc.oneof(
        code`(${string} + ${string})[:12]`,
        code`(lambda a, b: f"{a!r:>6}-{b}")(${string}, ${number})[-12:]`,
        code`f"{topic}: {ask(topic)[:2]}"[-12:]`,
        code`("%s/%d" % (${string}, ${number}))[-12:]`,
        code`"{}{key}".format(${string}, key=${boolean})[-12:]`,
        code`"|".join(${list})[:12]`,
        code`${string}.${literal('upper()', 'strip("a")', 'replace("a", "b")', 'encode().hex()[:8]')}`,
      ),
      fc.oneof(
        code`re.sub(r"[0-7]", "#", ${string})`,
        code`(lambda m: m.group() if m is not None else "none")(re.search(r"[a-f]", ${string}))`,
        code`json.loads(json.dumps({"k": ${string}}))["k"]`,
        code`(${string} if ${boolean} else ${string})`,
        code`(${string} ${literal('or', 'and')} ${string})`,
        code`max(${list}, default="none")`,
        code`next((ask(w) for w in ${few} if w), "none")`,
        code`functools.reduce(lambda so_far, w: ask(so_far + w), ${few}, "")`,
      ),
      fc.oneof(
        code`${record}["name"]`,
        code`${atoms.map}.get(${string}, "absent")`,
        code`${variable('box', 'type("Spare", (), {"add": staticmethod(str)})')}.add(${string})`,
        code`random.Random(3).choice([${string}, ${string}])`,
      ),
    ),
    number: fc.oneof(
      number,
      code`len(${fc.oneof(string, list)})`,
      code`${record}["size"]`,
      code`((${number} + ${number}) % 5)`,
      code`sum(judge(w) for w in ${few})`,
      code`Counter(${list})[${string}]`,
    ),
    boolean: fc.oneof(
      boolean,
      { weight: 3, arbitrary: code`judge(${string})` },
      code`(${string} ${literal('<', '==', 'in')} ${string})`,
      code`(${string} in ${fc.oneof(list, atoms.map)})`,
      code`(0 < ${number} <= ${number})`,
      code`(${literal('', 'not ')}${boolean} ${literal('and', 'or')} ${boolean})`,
      code`(${atoms.map}.get(${string}) is None)`,
      code`isinstance(${fc.oneof(string, record)}, str)`,
      code`${literal('any', 'all')}(judge(w) for w in ${few})`,
    ),
    list: fc.oneof(
      { weight: 2, arbitrary: list },
      code`[${string}, ${string}]`,
      code`[*${few}, ${string}]`,
      code`[ask(w) for w in ${few}${literal('', ' if judge(w)', ' for _ in range(2)')}]`,
      code`${literal('ask', 'narrow')}.map(${few})`,
      code`list(map(${literal('ask', 'str.upper', 'lambda w: ask(w + "!")')}, ${few}))`,
      code`sorted(${literal('', 'set')}(${few})${literal('', ', key=lambda w: (len(w), w)', ', reverse=True')})`,
      code`list(ThreadPoolExecutor(${literal('1', '4')}).map(${literal('ask', 'lambda w: ask(ask(w))')}, ${few}))`,
      awaited(code`askLater.map(${atoms.list}[:3])`),
      code`list({w: judge(w) for w in ${few}})`,
      code`${record}["items"]`,
      code`paths(${literal('"dir/"', '""')})`,
    ),
    record: fc.oneof(
      record,
      code`${literal('find', 'lookUp')}(${string})`,
      code`{**${record}, "name": ${string}}`,
      code`dict(name=${string}, size=${number}, items=${list})`,
    ),
    path: fc.oneof(path, path, code`("dir/%d" % (${number} & 1))`),
  };
}

export const expressions = deeper(deeper(atoms));
