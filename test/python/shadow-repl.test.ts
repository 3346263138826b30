// The shadow beside a real REPL: what it makes of the state that earlier cells left.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createRepl, tool } from '../../dist/src/index.js';

let repl;
let started = [];
beforeAll(async () => {
  const execute = (input) => (started.push(input), `<${input}>`);
  const tools = { llm: tool({ effect: 'pure', execute }), later: tool({ effect: 'pure', blocking: false, execute }) };
  repl = await createRepl({ language: 'python', tools, variables: { docs: ['a', 'b', 'c'] } });
});
afterAll(() => repl.dispose());

const CRITIC = `from dataclasses import dataclass, field
@dataclass
class Critic:
    role: str
    seen: list = field(default_factory=list)
    def ask(self, text):
        self.seen.append(llm(f"{self.role} {len(self.seen)} {text}"))
class Strict(Critic):
    def ask(self, text):
        self.__last = text
        super().ask(self.__last.upper())
critic = Strict("critic")
critic.ask("first")`;

test.for([
  ['variables of the host', '', 'for doc in docs:\n    llm(doc)', ['a', 'b', 'c']],
  ['a chain of results', '', 'llm(llm(docs[0]))', ['a', '<a>']],
  [
    'helpers that call helpers',
    'P = "p"\ndef inner(x): return llm(P + x)\ndef outer(x): return inner(x)',
    'outer("q")',
    ['pq'],
  ],
  [
    'a lambda, and an alias of a tool',
    'ask = llm\nall_of = lambda xs: [ask(x * 2) for x in xs]',
    'all_of("ab")',
    ['aa', 'bb'],
  ],
  [
    'a closure',
    'def make(n):\n def go():\n  nonlocal n\n  n += 1\n  llm(n)\n return go\ngo = make(0)\ngo()',
    'go()\ngo()',
    [2, 3],
  ],
  ['classes', CRITIC, 'for doc in docs[:2]:\n    critic.ask(doc)', ['critic 1 A', 'critic 2 B']],
  [
    'a generator that has begun',
    'rest = (d * 2 for d in docs)\nnext(rest)',
    'for doc in rest:\n    llm(doc)',
    ['bb', 'cc'],
  ],
  [
    'a coroutine function',
    'import asyncio\nasync def one(x): return await later(x)',
    'await asyncio.gather(*map(one, "xy"))',
    ['x', 'y'],
  ],
  [
    'a cache',
    'import functools\nonce = functools.cache(lambda x: llm(x))\nonce("a")',
    'llm(once("a") + once("b"))',
    ['b', '<a><b>'],
  ],
  [
    'a pool',
    'from concurrent.futures import ThreadPoolExecutor as Pool',
    'list(Pool(2).map(llm, docs))',
    ['a', 'b', 'c'],
  ],
  ['a file', 'with open("note", "w") as file: file.write("text")', 'llm(open("note").read())', ['text']],
  ['random', 'import random', 'llm(random.random())', [expect.any(Number)]],
  ['random that was seeded', 'random.seed(5)\nrandom.random()', 'llm(random.random())', [0.7417869892607294]],
  ['the order of a set', '', 'llm("".join({letter for letter in "shadow"}))', [expect.any(String)]],
  [
    'the order of sets that an earlier cell built',
    'words = [f"w{n}" for n in range(40)]\nsets = [set(words[:9]), set(dict.fromkeys(words)), frozenset(words[:14]), {9, 1}]',
    'llm(repr(sets))',
    [expect.any(String)],
  ],
])('every call is launched before the cell runs: %s', async ([, earlier, source, inputs]) => {
  expect((await repl.run(earlier)).error).toBeUndefined();
  started = [];
  const cell = repl.cell();
  for (const delta of source.match(/.{1,4}/gs)) {
    cell.write(delta);
    await new Promise(setImmediate);
  }
  await vi.waitFor(() => expect(started).toEqual(inputs), { timeout: 30_000 });
  const { error, stats } = await cell.run();
  expect(error).toBeUndefined();
  expect(stats).toMatchObject({ claimed: inputs.length, missed: 0, wasted: 0 });
});

test('the blocking calls of a cell that came whole are in flight together', async () => {
  const waiting = [];
  const meet = (n) => new Promise((resolve) => waiting.push(() => resolve(n)) === 3 && waiting.forEach((go) => go()));
  await using other = await createRepl({
    language: 'python',
    tools: { meet: tool({ effect: 'pure', execute: meet }) },
  });
  expect((await other.run('[meet(n) for n in range(3)]')).value).toEqual([0, 1, 2]);
});
