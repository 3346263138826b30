// What a pass wants of a cell that is still streaming. It must not matter how the text was cut into deltas.
import { describe, expect, test } from 'vitest';
import { useShadow } from './shadow-passes.js';

const openCell = useShadow();
const wants = (rows) =>
  test.for(rows)('%j', async ([text, calls, options]) => {
    expect((await openCell(options)({ text })).calls).toBe(calls);
    const pass = openCell(options);
    for (const delta of text.match(/.{1,3}/gs)) await pass({ text: delta });
    expect((await pass()).calls).toBe(calls);
  });

describe('a call is wanted once its own parenthesis has streamed', () => {
  wants([
    ['f("a"', ''],
    ['f("a")', 'a'],
    ['print(f("a")', 'a'],
    ['x = [f("a"), f("b"', 'a'],
    ['x = f(f("a"), ', 'a'],
  ]);
});

describe("a comprehension's call waits for its loop", () => {
  wants([
    ['d = "old"\nx = [f(d)', ''],
    ['d = "old"\nx = [f(d) for d in "ab"', ''],
    ['x = [f(d) for d in list("ab")', ''],
    ['x = [f(d) for d in "ab"]', 'a b'],
    ['d = "old"\nx = "".join(f(d)', ''],
    ['d = "old"\nx = {d: f(d)', ''],
    ['x = [d for d in f("a")', 'a'],
  ]);
});

describe('a conditional expression holds its call back', () => {
  wants([
    ['x = f("a") i', ''],
    ['x = f("a") in', 'a'],
    ['x = f("a") if ', ''],
    ['x = f("a") if len("") else f("b")', 'b'],
  ]);
});

describe('open blocks are completed', () => {
  wants([
    ['for x in "ab":\n  f(x)', 'a b'],
    ['for x in f("a")', 'a'],
    ['if f("a")', 'a'],
    ['if 0:\n  pass\nelif f("a")', 'a'],
    ['for x in "ab":\n  try:\n    f(x)', 'a b'],
    ['for x in "ab":\n  try:\n    f(x)\n  exc', 'a b'],
    ['for x in "ab":\n  try:\n    f(x)\n  except (KeyError, ValueError)', 'a b'],
  ]);
});

describe('an open loop runs one round where the rest of it may change the next', () => {
  wants([
    ['for i in range(3):\n  try:\n    r = f("a")\n', 'a'],
    ['summary = "none"\nfor x in "ab":\n  f(summary + x)\n', 'nonea'],
    ['summary = "s".upper()\nfor x in "ab":\n  f(summary + x)\n', 'Sa Sb'],
    ['for i in range(2):\n  for x in "ab":\n    f(f"{i}{x}")', '0a 0b 1a 1b'],
    ['done = []\nfor x in "ab":\n  f(f"{x}{done}")', 'a[]'],
    ['for _ in range(2):\n  critique = f("draft")\n', 'draft draft?'],
    ['votes = []\nfor _ in range(2):\n  votes.append(f("q"))', 'q q'],
    ['chat = ["s"]\nfor x in "ab":\n  chat.append(x)\n  f("".join(chat))\n', 'sa'],
    ['part = ""\nfor x in "abcd":\n  part += x\n  if len(part) > 1:\n    f(part)\n', ''],
    ['part = ""\nfor x in "abcd":\n  part += x\n  if len(part) > 1:\n    f(part)\n    part = ""\n', 'ab cd'],
    ['while True:\n  f("a")\n', 'a'],
    ['n = 0\nfor x in "ab":\n  f(f"{n}{x}")\n', '0a'],
    ['n = 0\nfor x in "ab":\n  f(f"{n}{x}")\n  n += 1\n', '0a 1b'],
    ['n = 0\nfor x in "ab":\n  f(f"{n}{x}")\np', '0a 0b'],
    ['r = {}\nfor x in "ab":\n  f(x)\n  r[str(x)]', 'a b'],
  ]);
});

describe('what has been made ready is taken to run next', () => {
  wants([
    ['def main():\n  for x in "ab":\n    f(x)', 'a b'],
    ['def other():\n  f("a")\n', ''],
    ['def other():\n  f("a")\n', 'a?', { level: 'aggressive' }],
    ['ts = [g(x) for x in "ab"]\n', 'a b'],
  ]);
});

describe('at cautious, only closed statements run', () => {
  wants([
    ['for x in "ab":\n  f(x)\n', '', { level: 'cautious' }],
    ['f("a")\n', 'a', { level: 'cautious' }],
  ]);
});

describe('strings, fences and other forms', () => {
  wants([
    ['print(f"{f(1)}"', '1'],
    ['```python\nf("a")\n``', 'a'],
    ['  f("a")\r\n  f("b")', 'a b'],
    ['match "a":\n  case "a":\n    f(1)\n  ca', '1'],
    ['@property\n', ''],
    ['f("(#")\nf("""\n)\n""".strip())', '(# )'],
    ['if 1: f("a")\nelse: f("b")\n', 'a'],
    ['for x in "ab": f(x)', 'a b'],
    ['with open("x", "w") as h:\n  f("a")', 'a'],
  ]);
});
