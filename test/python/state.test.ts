import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createRepl } from '../../src/index.js';
import { gated, logged, open, stream, until } from '../support/repl.js';
import { keepPython, python, valueOf } from './support.js';

keepPython();

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const [STATE, CHECKS] = [String(fixture('state.txt')), String(fixture('state-checks.txt'))];
const tools = { llm: logged().tool };
const reopen = async (repl, options = {}) => python({ tools, snapshot: await repl.snapshot(), ...options });

test('a state of every kind survives a snapshot twice, and is not changed by it', async () => {
  const repl = await python({ tools });
  await valueOf(repl, STATE);
  const twice = await reopen(await reopen(repl));
  expect([await valueOf(repl, CHECKS), await valueOf(twice, CHECKS)]).toEqual(['checked', 'checked']);
});

test('a snapshot of that state in version 1 of the records still opens', async () => {
  expect(await valueOf(await python({ tools, snapshot: fixture('version-1.snapshot') }), CHECKS)).toBe('checked');
});

test('a snapshot of another language is refused by name', async () => {
  await expect(python({ snapshot: await (await open()).snapshot() })).rejects.toThrow(/javascript/i);
  await expect(createRepl({ snapshot: fixture('version-1.snapshot') })).rejects.toThrow(/python/i);
});

test('what cannot be kept is named, and the rest of its variable is kept', async () => {
  const repl = await python({ tools });
  await repl.run(`def count(): yield from range(9)
mixed = [1, count(), llm]
next(mixed[1])
exec("def hidden(): pass")
file = open("a", "w")
ask = llm`);
  const { value, notes } = await (await reopen(repl, { tools: {} })).run('[mixed, hidden, file, ask, next(count())]');
  expect(value).toEqual([[1, null, null], null, null, null, 0]);
  expect(notes).toEqual([
    expect.stringMatching(/cannot be saved, .* now None: mixed, hidden, file\.$/),
    expect.stringMatching(/could not be restored, and is now None: ask\.$/),
  ]);
});

test("copying runs none of the model's code", async () => {
  const repl = await python({ tools });
  await valueOf(
    repl,
    `ran = []
def spy(name): return lambda *_: ran.append(name)
NAMES = "__reduce__ __reduce_ex__ __getstate__ __getattribute__ __repr__ __iter__ __len__ __bool__ __eq__ items keys copy".split()
class Meta(type):
    def __getattribute__(cls, name): return ran.append(name) or super().__getattribute__(name)
    def __hash__(cls): return ran.append("hash") or 1
    def __eq__(cls, other): return ran.append("eq") or cls is other
spies = [
    Meta("Spy", (base,), {**{name: spy(name) for name in NAMES}, "__class__": property(spy("class")), "__module__": "__main__"})()
    for base in (object, dict, list, set, tuple, str, int, Exception)
]
def annotated(a: ran.append("annotation")): pass
ran.clear()`,
  );
  await repl.snapshot();
  expect(await valueOf(repl, 'ran')).toEqual([]);
});

test('a long chain and a large text survive, and a changed text is copied afresh', async () => {
  const repl = await python({ tools });
  await repl.run(
    'chain = None\nfor i in range(10_000): chain = (i, [chain])\ntext = "a" * 5_000_000\nrows = [{"i": i} for i in range(30_000)]',
  );
  await repl.snapshot();
  await repl.run('del text\ntext = "b" * 5_000_000');
  const source =
    'depth = 0\nwhile chain: chain, depth = chain[1][0], depth + 1\n[depth, set(text), len(text), rows[-1]]';
  expect(await valueOf(await reopen(repl), source)).toEqual([10_000, new Set('b'), 5_000_000, { i: 29_999 }]);
});

test('a copy cannot fill the host', async () => {
  const repl = await python({ limits: { memoryMb: 16 } });
  await repl.run('repeated = ["a" * 2000] * 100_000');
  await expect(repl.snapshot()).rejects.toThrow(/too large .* the variable repeated/);
  await repl.run('repeated = 1');
  expect(await (await reopen(repl)).get('repeated')).toBe(1);
});

test('a large variable reaches the shadow while the real run waits', async () => {
  const llm = gated();
  const repl = await python({ tools: { llm: llm.tool }, speculation: 'balanced' });
  await repl.run('rows = [str(i) * 5 for i in range(100_000)]');
  const result = stream(repl, 'for row in rows[1:4]:\n    print(llm(row))\n').run();
  await until(() => llm.calls.length === 3);
  for (const { input, resolve } of llm.calls) resolve(input);
  expect((await result).output).toBe('11111\n22222\n33333\n');
});
