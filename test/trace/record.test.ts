import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { readTrace, recordTrace } from '../../src/trace/index.js';
import { flatten, outline } from '../../src/trace/outline.js';
import { callsIn } from '../../src/trace/timeline.js';
import { runFamily } from './family.js';
import { scratch } from './scripted.js';

test('records the code, each call and the child REPLs', async () => {
  const file = scratch('run.jsonl');
  using recorder = recordTrace(file, { title: 'family' });
  await runFamily(recorder);
  const trace = await readTrace(file);
  expect(trace.title).toBe('family');
  trace.spans[0].children.sort((a, b) => a.tool.localeCompare(b.tool));
  expect(trace.spans).toMatchObject([
    {
      streamed: 'const plan = await agent(key);\nawait lookup("spare");\n',
      source: expect.stringContaining('await save'),
      output: expect.stringContaining('secret result of inner'),
      error: { name: 'RangeError', line: 3 },
      children: [
        {
          tool: 'agent',
          line: 1,
          outcome: 'claimed',
          args: "'secret key'",
          result: "'secret result of inner'",
          children: [{ source: 'await lookup("inner")', children: [{ tool: 'lookup' }] }],
        },
        { tool: 'lookup', line: 2, outcome: 'wasted' },
        { tool: 'save', outcome: 'missed', reason: 'write', error: { message: 'secret failure' } },
      ],
    },
  ]);
});

test('leaves out arguments, results, output and messages on request', async () => {
  const file = scratch('run.jsonl');
  using recorder = recordTrace(file, { payloads: false });
  await runFamily(recorder);
  expect(readFileSync(file, 'utf8')).not.toContain('secret');
  expect(callsIn((await readTrace(file)).spans)).toHaveLength(4);
});

test('records what the summary needs: declarations, budgets, what led to each call, and the end', async () => {
  const file = scratch('run.jsonl');
  const trace = recordTrace(file);
  const echo = tool({ effect: 'read', concurrency: 3, execute: (input, { progress }) => (progress(input), input) });
  await using repl = await createRepl({ tools: { echo }, speculation: { level: 'off', maxAhead: Infinity }, trace });
  await repl.run('await echo(1); await Promise.all([echo(2), echo(3)])');
  expect((await readTrace(file)).interrupted).toBe(true);
  trace.close();
  const { interrupted, spans } = await readTrace(file);
  const [first, ...rest] = spans[0].children;
  expect([interrupted, first.after, ...rest.map(({ after }) => after)]).toEqual([false, undefined, first.id, first.id]);
  expect(spans[0].speculation).toMatchObject({ level: 'off', maxInFlight: 16 });
  expect(first).toMatchObject({
    declared: { effect: 'read', concurrency: 3 },
    progress: { latest: [[expect.any(Number), '1']] },
  });
});

test('records what led to each call of a bash cell', async () => {
  const file = scratch('run.jsonl');
  using trace = recordTrace(file);
  await using repl = await createRepl({ language: 'bash', tools: { ask: tool({ execute: String }) }, trace });
  await repl.run('ask 1; ask 2 & ask 3 & wait');
  const [first, ...rest] = (await readTrace(file)).spans[0].children;
  expect([first.after, ...rest.map(({ after }) => after)]).toEqual([undefined, first.id, first.id]);
});

test("tells an abort from a tool's own AbortError, even without payloads", async () => {
  const file = scratch('run.jsonl');
  using trace = recordTrace(file, { payloads: false });
  const stop = new AbortController();
  const tools = {
    load: tool({ execute: () => AbortSignal.abort().throwIfAborted() }),
    hang: tool({ execute: () => new Promise(() => stop.abort()) }),
  };
  await using repl = await createRepl({ tools, trace });
  await repl.run('await load()');
  await repl.run('await hang()', { signal: stop.signal });
  const items = flatten(outline((await readTrace(file)).spans));
  expect(items.map(({ status }) => status)).toEqual(['failed', 'missed', 'cancelled', 'cancelled']);
});

test('cuts large payloads, and prints those that JSON cannot hold', async () => {
  const file = scratch('run.jsonl');
  using trace = recordTrace(file);
  await using repl = await createRepl({ tools: { echo: tool({ execute: (input) => input }) }, trace });
  await repl.run('const loop = { big: 1n }; loop.self = loop; await echo(loop); await echo("x".repeat(1e6)); 0');
  const [cyclic, large] = callsIn((await readTrace(file)).spans);
  expect(cyclic.args).toBe('<ref *1> { big: 1n, self: [Circular *1] }');
  expect([large.args.length, large.result.length]).toEqual([2001, 2001]);
});

test("records a REPL's language, and prints values in it", async () => {
  const file = scratch('run.jsonl');
  using trace = recordTrace(file);
  await using repl = await createRepl({
    language: 'python',
    tools: { echo: tool({ execute: (input) => input }) },
    trace,
  });
  const value = `{'a': [None, True, 1.5, 18446744073709551616], 2: (b'\\x00z'), 'text': "it's\\n", 'set': {1}}`;
  const { output } = await repl.run(`print(echo(${value}))\necho([["x" * 10**4] * 100] * 2)\nFalse`);
  const [cell] = (await readTrace(file)).spans;
  const [small, large] = cell.children;
  expect(cell).toMatchObject({ language: 'python', value: 'False' });
  expect([small.args, small.result]).toEqual([output.trimEnd(), output.trimEnd()]);
  expect(large.args).toHaveLength(2001);
});

test.skipIf(!existsSync('/dev/full'))('a full disk fails close(), and no cell', async () => {
  const trace = recordTrace('/dev/full');
  await using repl = await createRepl({ trace });
  expect((await repl.run('1 + 1')).value).toBe(2);
  expect(() => trace.close()).toThrow(/incomplete.*ENOSPC/);
});

test('refuses a wrong option at once', () => {
  expect(() => recordTrace(undefined)).toThrow("recordTrace's file must be a path; got undefined.");
  expect(() => recordTrace(scratch('run.jsonl'), { payloads: 'false' })).toThrow(/payloads must be a boolean/);
  expect(() => recordTrace(scratch('run.jsonl'), { payload: false })).toThrow(/'payload'.*title, payloads/);
});
