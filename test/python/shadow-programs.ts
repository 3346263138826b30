// Generates Python programs in which results flow through every kind of value and statement. None raises by itself,
// and each variable keeps its type, so any statement can follow any other.

const PRELUDE = `import asyncio, collections, contextlib, json, re
from concurrent.futures import ThreadPoolExecutor
class Box:
    def __init__(self):
        self.text, self.items = "b", []
    def note(self, text):
        self.items.append(text)
        return self.text
def counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step
s, t, n, xs, ys = "s", "t", 0, ["1", "2"], []
d, seen, groups, box, step = {"0": "d"}, set(), {"0": [], "1": []}, Box(), counter()
rows, bins, stream = [{"k": "p"}, {"k": "q"}], collections.defaultdict(list), (str(i) for i in range(9999))
`;
const EPILOGUE =
  'f(s)\nf(t)\nf(n)\nf(xs)\nf(ys)\nf(d)\nf(sorted(seen))\nf(groups)\nf(box.text)\nf(box.items)\nf(rows)\n';
const LAST_CALLS = 'f(dict(bins))\nf(step())\nf(next(stream))\n';

// In a template, S is a text, N a number, L a list of texts, B a test, and K is "0" or "1".
const EXPRESSIONS = {
  S: [
    ['s', 't', 'x', '"7"', 'box.text', 'f(x)', 'f(s)', 'rows[0]["k"]'],
    ...['f(S)', 'f(S)', 'f(L)', 'f"{S}-{N}"[:9]', '("%s." % S)[:9]', '"{}{}".format(S, N)[:9]', '"".join(L)[:9]'],
    ...['(S + S)[:9]', '(S if B else S)', '(S or S)', 'd.get(K, S)', 'json.dumps({"a": L})[-9:]', 'box.note(S)'],
    ...['re.sub("1", "2", S)', 'rows[int(K)]["k"]', 'max([S, S], key=len)', 'next(stream)', 'next(iter(L), "e")'],
    ...['(L + ["z"])[0]', '(["z"] + L)[-1]', 'H(S)', 'asyncio.run(later(S))', '(lambda x: S)(S)', 'str(N)'],
  ],
  N: [
    ['n', '1', 'len(xs)', 'len(d)', 'len(seen)'],
    'len(L)',
    'int(f(S))',
    '(N + N) % 5',
    'step()',
    'sum(1 for x in L if B)',
  ],
  L: [
    ['xs[:3]', 'ys[:3]', '["3", "4"]', 'box.items[:2]', 'list(d)[:2]', 'groups["0"][:2]', 'ys[-2:]'],
    ...['[S for x in L]', '[x for x in L if B]', 'list(f(S))', 'f.map(L)', 'sorted(L)', '(L + L)[:3]', '[S, *L][:3]'],
    ...[
      'groups[K][:2]',
      'list(map(f, L))',
      '[x + y for x, y in zip(L, L)]',
      'list(G(L))[:3]',
      'list({x: S for x in L})',
    ],
    ...['list(ThreadPoolExecutor(1).map(f, L))', '[str(i) for i, x in enumerate(L)]', 'list(filter(lambda x: B, L))'],
  ],
  B: [
    ['f(x) < "5"', 'f(s) < "5"', 'n > 1', 'x in seen', 'ys'],
    ...['S < "5"', 'not (B)', '(B and B)', '(B or B)', 'S in L', 'K in d', '0 < N < 3', 'any(B for x in L)', 'L'],
    ...['re.match("[0-4]", S) is None', 'isinstance(d.get(K), str)', 'L == L', 'S in seen', 'all(B for x in L)'],
  ],
  K: [['"0"', '"1"'], 'str(N % 2)', 'str(int(f(S)) % 2)'],
};

const SIMPLE = [
  ...[
    's = S',
    't = S',
    'n = N',
    'n += 1',
    's, t = t, S',
    'f(S)',
    'f(S)',
    'xs = L',
    'ys = xs',
    'ys.append(S)',
    'xs += L',
  ],
  ...['xs.insert(0, S)', 'if xs: t = xs.pop(0)', 'if ys: ys.pop()', 'if xs: xs[0] = S', 'xs.sort()', 'd[K] = S'],
  ...['d.pop(K, None)', 'd.setdefault(K, S)', 'd.update({K: S})', 'seen.add(S)', 'seen.discard(S)', 'box.text = S'],
  ...[
    'groups[K].append(S)',
    'ys = groups[K]',
    '(xs if B else ys).append(S)',
    'rows[int(K)]["k"] = S',
    'bins[K].append(S)',
  ],
  ...['max(rows, key=lambda row: f(row["k"]))["k"] = S', 'if (t := S) < "5": n += 1', 'rows.reverse()'],
];

// In a template, # is a block, and @ is the block of a loop.
const COMPOUND = [
  ...['if B:#', 'if B:#', 'if B:#\nelse:#', 'if B:#\nelif B:#\nelse:#', 'for x in L:@', 'for x in L:@\nelse:#'],
  ...['for x in "12":@', 'for row in [row for row in rows if B]:\n    row["k"] = S', 'with contextlib.nullcontext():#'],
  ...['I = 0\nwhile I < 3 and (B):\n    I += 1@', 'try:\n    n = int(f(S))#\nexcept ValueError:#\nfinally:\n    f(S)'],
  ...['try:\n    if B: raise KeyError#\nexcept KeyError:#\nelse:#', 'match K:\n  case "0":#\n  case _:#'],
];

const indent = (text) => text.replaceAll(/^/gm, '    ');

/** `draw(n)` gives a whole number below `n`. */
export function generateProgram(draw) {
  const pick = (choices) => choices[draw(choices.length)];
  let counters = 0;

  function expand(template, depth, place) {
    return template.replaceAll(/\b[SNLBKHG]\b/g, (kind) => {
      if (kind === 'H') return place.helpers ? 'helper' : 'f';
      if (kind === 'G') return place.helpers ? 'items' : 'iter';
      const [leaves, ...others] = EXPRESSIONS[kind];
      // The tests may run on a Python whose f-strings cannot hold their own quotes.
      if (template.startsWith('f"')) return { S: pick(['s', 't', 'f(x)']), N: 'n' }[kind];
      return depth === 0 || draw(3) === 0 ? pick(leaves) : expand(pick(others), depth - 1, place);
    });
  }

  function statement(depth, place) {
    if (place.exits.length > 0 && draw(5) === 0) return expand(`if B: ${pick(place.exits)}`, 1, place);
    if (depth === 0 || draw(2) === 0) return expand(pick(SIMPLE), 2, place);
    const template = expand(pick(COMPOUND), 1, place).replaceAll(/\bI\b/g, `i${counters++}`);
    return template.replaceAll(/[#@]/g, (mark) => {
      const exits = mark === '@' ? [...place.exits, 'break', 'continue'] : place.exits;
      return `\n${indent(block(depth - 1, { ...place, exits }, 2))}`;
    });
  }

  const block = (depth, place, most) =>
    Array.from({ length: 1 + draw(most) }, () => statement(depth, place)).join('\n');
  const shared = 'global s, t, n, xs, ys';
  const body = (exits, end) => indent(`${shared}\n${block(1, { exits }, 2)}\n${expand(end, 1, {})}`);
  return [
    `${PRELUDE}x = "x"\nasync def later(x):\n    return await g(x)`,
    `def helper(x):\n${body(['return S'], 'return S')}`,
    `def items(source):\n    for x in source:\n${indent(body(['return', 'continue', 'yield S'], 'yield S'))}`,
    block(2, { exits: [], helpers: true }, 5),
    EPILOGUE + LAST_CALLS,
  ].join('\n');
}
