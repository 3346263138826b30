// The traces here are scripted, so that each right answer can be worked out by hand. Line n streams at (n - 1) × 100 ms,
// and a cell starts 100 ms after its last line.
import { expect, test } from 'vitest';
import { CHANGES } from '../../src/trace/causes.js';
import { readTrace } from '../../src/trace/index.js';
import { summarize } from '../../src/trace/summary/index.js';
import { summaryText } from '../../src/trace/summary/text.js';
import { fromRoot } from '../support/embedding.js';
import { call, cell, mixed, ran, scratch, traceText } from './scripted.js';

const OFF = { reason: 'off', cause: { kind: 'level', name: 'off' } };
const NO_EFFECT = { reason: 'write', cause: { kind: 'no-effect' } };
const WRITE = { reason: 'write', cause: { kind: 'effect' } };

const declare = (name, declared, repl = 1) => ({ kind: 'tool', repl, time: 0, name, declared });
const summaryOf = async (entries, version = 2) =>
  summarize(
    await readTrace(scratch('run.jsonl', traceText([declare('llm', { effect: 'pure' }), ...entries], { version }))),
  );

/** A cell at `off` that makes these calls one after another. Each takes a second. */
function inTurn(lines, calls, { at = 0, repl = 1, number = 1 } = {}) {
  const start = at + lines.length * 100;
  const id = (n) => `${repl}.${number}.${n}`;
  return [
    ...cell(lines, { at, repl, number, finished: start + calls.length * 1000 }),
    ...calls.flatMap((fields, n) =>
      ran(id(n), start + n * 1000, 1000, { ...OFF, repl, cell: number, after: id(n - 1), ...fields }),
    ),
  ];
}
const some = (count, fields = {}) => Array.from({ length: count }, () => fields);

test('divides the time, so that the parts add up to the whole', async () => {
  const { time, calls, wasted } = await summaryOf(mixed, 1);
  const tools = [
    { tool: 'agent', ms: 390 },
    { tool: 'save', ms: 190 },
  ];
  expect(time).toEqual({ toolsMs: 580, queuedMs: 80, runningMs: 40, streamingMs: 200, betweenMs: 100, tools });
  expect([calls, wasted]).toMatchObject([
    { count: 4, claimed: 2, missed: 1, wasted: 1 },
    { calls: 1, toolMs: 100 },
  ]);
});

test.each([
  ['one after another', (n) => ({ after: `c${n - 1}` }), (n) => (n === 0 ? 100 : 1000), 3100],
  ['together', () => ({}), () => 100, 100],
])('says what was saved on four calls that the program made %s', async (_, fields, requested, savedMs) => {
  const calls = [0, 1, 2, 3].flatMap((n) =>
    call(`c${n}`, { launched: 0, requested: requested(n), settled: 1000, claimed: 1000 }, fields(n)),
  );
  expect(await summaryOf([...cell(['…']), ...calls])).toMatchObject({ savedMs, mostSavedMs: savedMs, changes: [] });
});

test.each([
  ['independent calls', ['for (const x of xs) await llm(x);'], some(4), 1000],
  [
    'a call that uses a result',
    ['const a = await llm(1);', 'await llm(a);'],
    [{ result: "'use the blue one'" }, { line: 2, args: "'Plan: use the blue one'" }],
    2000,
  ],
  [
    'a result that only repeats the code',
    ['await llm("blue");', 'await llm("blue");'],
    [{ result: "'blue'" }, { line: 2, args: "'blue'" }],
    1100,
  ],
  ['a call in a branch', ['if (await llm(1)) {', '  await llm(2);', '}'], [{}, { line: 2 }], 2000],
  ['a function that is called later', ['def f():', '    llm(1)', '', 'f()'], [{ line: 2 }], 1300],
  ['more calls than maxInFlight', ['…'], some(40), 3000],
  [
    'a read after a write',
    ['await save();', 'await load();'],
    [
      { tool: 'save', ...WRITE },
      { tool: 'load', line: 2 },
    ],
    2200,
  ],
  ['a call that fails', ['…'], [{ error: { name: 'Error' } }], 1100],
])('estimates the time at balanced for %s', async (_, lines, calls, totalMs) => {
  expect((await summaryOf(inTurn(lines, calls))).estimate.totalMs).toBe(totalMs);
});

test('lets a read pass a write to something else, where both declare resources', async () => {
  const tools = [
    declare('save', { effect: 'write', resources: true }),
    declare('load', { effect: 'read', resources: true }),
  ];
  const timeWith = async (args) => {
    const calls = [
      { tool: 'save', args: "{ path: 'a.txt' }", ...WRITE },
      { tool: 'load', args },
    ];
    return (await summaryOf([...tools, ...inTurn(['…'], calls)])).estimate.totalMs;
  };
  expect([await timeWith("'b.txt'"), await timeWith("'a.txt'")]).toEqual([1100, 2100]);
});

test('adds the gains of cells in turn, and not those of REPLs side by side', async () => {
  const first = inTurn(['…'], some(3));
  const gainWith = async (place) => (await summaryOf([...first, ...inTurn(['…'], some(3), place)])).estimate.savedMs;
  expect([await gainWith({ at: 4000, number: 2 }), await gainWith({ repl: 2 })]).toEqual([4200, 2100]);
});

test("counts what a child agent would gain toward its parent's call", async () => {
  const parent = [...cell(['…'], { finished: 3200 }), ...ran('a', 100, 3100, { tool: 'agent', ...WRITE })];
  const child = [{ kind: 'repl', repl: 2, parent: 'a', time: 100 }, ...inTurn(['…'], some(3), { at: 100, repl: 2 })];
  expect((await summaryOf([...parent, ...child])).estimate.savedMs).toBe(2100);
});

test('names the three changes that would gain most', async () => {
  const calls = [
    ...some(9, { tool: 'search', ...NO_EFFECT }),
    ...some(4, { tool: 'geo', ...NO_EFFECT }),
    ...some(2, { tool: 'rare', ...NO_EFFECT }),
    ...some(3),
  ];
  const summary = await summaryOf(inTurn(['…'], calls));
  expect(summary.changes).toEqual([
    { change: CHANGES.effect('search'), gainMs: 8100 },
    { change: CHANGES.effect('geo'), gainMs: 4000 },
    { change: CHANGES.turnOn, gainMs: 3000 },
  ]);
  expect(summaryText(summary)).toContain("At 'balanced' it would save 3.00 s, and the run would take 15.1 s");
});

test("names a tool's limit", async () => {
  const { changes } = await summaryOf([declare('llm', { effect: 'pure', concurrency: 2 }), ...inTurn(['…'], some(6))]);
  expect(changes[1]).toEqual({ change: CHANGES.toolLimit('llm', 'concurrency'), gainMs: 2000 });
});

test('names a budget that was full, although every call was claimed', async () => {
  const [opened, ...rest] = cell(['…'], { finished: 3000 });
  const calls = [0, 0, 1000, 1000, 2000, 2000].flatMap((at, n) => {
    const requested = n % 2 ? at + 1000 : Math.max(100, at);
    return call(`c${n}`, { launched: at, settled: at + 1000, requested, claimed: at + 1000 }, { after: `c${n - 1}` });
  });
  const summary = await summaryOf([
    { ...opened, speculation: { level: 'balanced', maxInFlight: 2 } },
    ...rest,
    ...calls,
  ]);
  expect(summary).toMatchObject({
    savedMs: 3100,
    mostSavedMs: 5100,
    changes: [{ change: CHANGES.budget('maxInFlight'), gainMs: 2000 }],
  });
});

test('says that a run was cut short, that nothing ran, and which of the counted calls threw', async () => {
  const textOf = async (entries) => summaryText(await summaryOf(entries));
  expect(await textOf(mixed.filter(({ time }) => time < 800))).toContain('cover only the part that it recorded');
  expect(await textOf([])).toMatch(/Calls: 0\.\n\nNothing ran\.$/);
  const failing = await textOf(inTurn(['…'], [{}, { error: { name: 'Error' } }]));
  expect(failing).toContain('Calls: 2 (2 missed; 1 of them threw).');
  expect(failing).not.toContain('cut short');
});

test('summarises a trace of the first release, and an empty one, with no figure missing', async () => {
  const old = summarize(await readTrace(fromRoot('test/trace/fixtures/version-1.jsonl')));
  expect(old).toMatchObject({ ending: 'cut short', cells: { count: 11, failed: 2 } });
  for (const summary of [old, await summaryOf([])])
    expect(JSON.stringify(summary) + summaryText(summary)).not.toMatch(/null|NaN|undefined|Infinity/);
});
