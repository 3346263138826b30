import { setImmediate as tick, setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { createRepl, tool } from '../../src/index.js';
import { decodeStream, runTurn } from '../../src/providers/index.js';
import { encode, endOf, FORMATS } from './wire.js';

const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });
const call = (name, input, id = `${name}_${Object.values(input)[0]}`) => ({ id, name, input });
const cell = (code, id = 'cell') => ({ id, name: 'repl', input: { code } });
const texts = ({ results }) => results.map(({ text }) => text);

/** A REPL over a map of files. `slow` and `slowWrite` finish when `release` is called, or when aborted. */
async function setup(options = {}) {
  const files = new Map([['a', 'old']]);
  const log = [];
  const signals = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const resources = ({ path }) => [path];
  const logged = (definition) =>
    tool({
      ...definition,
      async execute(input, { tool: name, signal }) {
        log.push(`${name} ${input.path}`);
        signals.push(signal);
        await tick();
        return definition.execute(input, signal);
      },
    });
  const wait = ({ path }, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      void released.then(() => resolve(path));
    });
  const tools = {
    read: logged({ effect: 'read', resources, execute: ({ path }) => files.get(path) ?? 'missing' }),
    write: logged({ resources, execute: ({ path, text }) => void files.set(path, text) }),
    slow: logged({ effect: 'pure', execute: wait }),
    slowWrite: logged({ resources, execute: wait }),
    ...options.tools,
  };
  const repl = await createRepl({ ...options, tools });
  onTestFinished(() => repl.dispose());

  /** Streams `parts`, and awaits `beforeEnd` before the events that end the message. */
  function turn(parts, { format = 'openai-chat', beforeEnd, size, cut, ...turnOptions } = {}) {
    const events = encode(format, parts, { size, cut });
    async function* stream() {
      yield* events.slice(0, endOf(format, events));
      if ((await beforeEnd?.()) !== 'drop') yield* events.slice(endOf(format, events));
    }
    return runTurn(decodeStream(stream(), { format }), repl, turnOptions);
  }
  return { repl, files, log, signals, release, turn };
}

describe.each(FORMATS)('%s', (format) => {
  test('safe calls start while the message streams, and writes wait for its end', async () => {
    const { log, release, turn } = await setup();
    const parts = [call('slow', { path: 'x' }), call('write', { path: 'b', text: '1' }), call('read', { path: 'a' })];
    async function beforeEnd() {
      await until(() => expect(log).toEqual(['slow x', 'read a']));
      release();
    }
    expect(texts(await turn(parts, { format, beforeEnd }))).toEqual(['x', '(no output)', 'old']);
    expect(log).toEqual(['slow x', 'read a', 'write b']);
  });

  test('code reaches its cell before its argument is complete', async () => {
    const { repl, log } = await setup();
    const code = `const text = await read({ path: "a" });\n${'// 😀 \\ "\n'.repeat(20)}text + '😀'`;
    const events = encode(format, [{ ...cell(code), input: { why: 'code', code, then: 'stop' } }], { size: 3 });
    async function* stream() {
      yield* events.slice(0, -20);
      await until(() => expect(log).toEqual(['read a']));
      // A pause, so that the code is no burst.
      await sleep(20);
      yield* events.slice(-20);
    }
    const { results } = await runTurn(decodeStream(stream(), { format }), repl);
    expect(results).toMatchObject([{ ok: true, text: 'old😀', cell: { stats: { claimed: 1, burst: false } } }]);
  });

  test('a cell that is cut off never runs, and its early calls are retracted', async () => {
    const { log, signals, turn } = await setup();
    const parts = [
      call('write', { path: 'b', text: '1' }),
      { ...cell('await slow({ path: "x" });\nmore;;;'), cut: true },
    ];
    const { results, reason } = await turn(parts, {
      format,
      beforeEnd: () => until(() => expect(log).toHaveLength(1)),
    });
    expect(results).toMatchObject([{ ok: true }, { ok: false, text: expect.stringContaining('cut off') }]);
    expect([reason, log, signals[0].aborted]).toEqual(['length', ['slow x', 'write b'], true]);
  });

  test.each(['dropped', 'failed', 'aborted'])('a stream that is %s leaves nothing running or written', async (how) => {
    const { repl, files, log, signals, turn } = await setup();
    const controller = new AbortController();
    const parts = [
      call('write', { path: 'b', text: '1' }),
      call('slow', { path: 'x' }),
      cell('await slow({ path: "y" }); await write({ path: "c", text: "1" });'),
    ];
    async function beforeEnd() {
      await until(() => expect(log).toHaveLength(2));
      if (how === 'dropped') return 'drop';
      if (how === 'failed') throw new Error('socket hang up');
      controller.abort(new Error('stopped'));
      await new Promise(() => {});
    }
    const message = { dropped: 'ended before the model finished', failed: 'socket hang up', aborted: 'stopped' }[how];
    await expect(turn(parts, { format, beforeEnd, signal: controller.signal })).rejects.toThrow(message);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
    expect((await repl.run('1 + 1')).value).toBe(2);
    expect([...files.keys()]).toEqual(['a']);
  });

  test('each call gets one result in its own shape, and fenced blocks follow as text', async () => {
    const { turn } = await setup();
    const parts = [{ text: '```js\n6 * 7\n```' }, call('read', { path: 'a' }, 'one'), call('toString', {}, 'two')];
    const { messages } = await turn(parts, { format, fences: true });
    const [missing, block] = ['Not run: there is no tool named "toString".', 'Result:\n42'];
    const expected = {
      'openai-chat': [
        { role: 'tool', tool_call_id: 'one', content: 'old' },
        { role: 'tool', tool_call_id: 'two', content: missing },
        { role: 'user', content: block },
      ],
      'openai-responses': [
        { type: 'function_call_output', call_id: 'one', output: 'old' },
        { type: 'function_call_output', call_id: 'two', output: missing },
        { type: 'message', role: 'user', content: block },
      ],
      anthropic: [
        {
          role: 'user',
          content: [
            { type: 'tool_result', tool_use_id: 'one', content: 'old' },
            { type: 'tool_result', tool_use_id: 'two', content: missing, is_error: true },
            { type: 'text', text: block },
          ],
        },
      ],
      gemini: [
        {
          role: 'user',
          parts: [
            { functionResponse: { id: 'one', name: 'read', response: { output: 'old' } } },
            { functionResponse: { id: 'two', name: 'toString', response: { error: missing } } },
          ],
        },
        { role: 'user', parts: [{ text: block }] },
      ],
    };
    expect(messages.slice(format === 'openai-responses' ? 3 : 1)).toEqual(expected[format]);
  });
});

describe('order', () => {
  test('conflicting calls keep it, and a read that a write would waste does not launch', async () => {
    const { log, turn } = await setup();
    const write = (text) => call('write', { path: 'a', text }, text);
    const parts = [call('read', { path: 'a' }, 'before'), write('1'), write('2'), call('read', { path: 'a' })];
    expect(texts(await turn(parts))).toEqual(['old', '(no output)', '(no output)', '2']);
    expect(log).toEqual(['read a', 'write a', 'write a', 'read a']);
  });

  test("cells and calls see each other's writes, though their reads launched early", async () => {
    const { log, turn } = await setup();
    const parts = [
      call('write', { path: 'a', text: 'call' }),
      cell('const seen = await read({ path: "a" }); await write({ path: "b", text: seen + " cell" });'),
      call('read', { path: 'b' }),
      cell('seen', 'second'),
    ];
    const beforeEnd = () => until(() => expect(log.toSorted()).toEqual(['read a', 'read b']));
    expect(texts(await turn(parts, { beforeEnd })).slice(2)).toEqual(['call cell', 'call']);
  });

  test('writes run at once unless their resources overlap', async () => {
    const { log, release, turn } = await setup();
    const running = turn(['x/', 'x/1', 'y'].map((path) => call('slowWrite', { path })));
    await until(() => expect(log).toEqual(['slowWrite x/', 'slowWrite y']));
    release();
    expect(texts(await running)).toEqual(['x/', 'x/1', 'y']);
  });

  test('resources are named from the validated input and the caller', async () => {
    const events = [];
    const save = tool({
      inputSchema: z.object({ path: z.string().toLowerCase() }),
      resources: ({ path }, { caller }) => [`${caller.home}/${path}`],
      async execute({ path }) {
        events.push(`start ${path}`);
        for (let count = 0; count < 5; count++) await tick();
        events.push(`end ${path}`);
      },
    });
    const { turn } = await setup({ tools: { save }, caller: { home: 'ada' } });
    await turn(['A', 'a', 'b'].map((path) => call('save', { path })));
    expect(events.slice(0, 3)).toEqual(['start a', 'start b', 'end a']);
  });

  test('each call to one tool is ordered by the effect of its own input', async () => {
    const ran = [];
    const sql = tool({
      effectOf: ({ query }) => (query.startsWith('SELECT') ? 'read' : 'write'),
      execute: ({ query }) => ran.push(query),
    });
    const { turn } = await setup({ tools: { sql } });
    const parts = ['SELECT 1', 'SELECT 2', 'DELETE', 'SELECT 3'].map((query) => call('sql', { query }));
    await turn(parts, { beforeEnd: () => until(() => expect(ran).toEqual(['SELECT 1', 'SELECT 2'])) });
    expect(ran.slice(2)).toEqual(['DELETE', 'SELECT 3']);
  });

  test('serial starts nothing until the step before it has finished', async () => {
    const { log, release, turn } = await setup();
    const parts = [call('slow', { path: 'x' }), cell('await read({ path: "b" })'), call('read', { path: 'a' })];
    const running = turn(parts, { serial: true });
    await until(() => expect(log).toHaveLength(1));
    for (let count = 0; count < 50; count++) await tick();
    expect(log).toEqual(['slow x']);
    release();
    expect(texts(await running)).toEqual(['x', 'missing', 'old']);
    expect(log).toEqual(['slow x', 'read b', 'read a']);
  });
});

describe('results', () => {
  test('failures are results, and their neighbours stand', async () => {
    const fail = tool({ execute: () => Promise.reject(new RangeError('too far')) });
    const strict = tool({ effect: 'pure', inputSchema: z.object({ n: z.number() }), execute: () => 'ran' });
    const { turn, log } = await setup({ tools: { fail, strict } });
    const { results } = await turn([
      call('fail', {}),
      call('strict', { n: 'x' }),
      { ...call('write', {}), json: '{"path":"a","text":"1"} oops' },
      cell('null.a'),
      call('repl', { source: '1' }),
      call('read', { path: 'a' }),
    ]);
    const reasons = ['too far', 'expected number', 'not a valid JSON', 'TypeError', '"code" argument'];
    expect(results).toMatchObject([
      ...reasons.map((reason) => ({ ok: false, text: expect.stringContaining(reason) })),
      { ok: true, text: 'old' },
    ]);
    expect(log).toEqual(['read a']);
  });

  test('an abort after the message ends still answers every call', async () => {
    const { log, turn } = await setup();
    const controller = new AbortController();
    const parts = [call('slowWrite', { path: 'a' }), call('write', { path: 'a', text: '1' }), cell('1')];
    const running = turn(parts, { signal: controller.signal });
    await until(() => expect(log).toHaveLength(1));
    controller.abort();
    const { results, messages } = await running;
    expect([results.map(({ ok }) => ok), messages.length, log]).toEqual([[false, false, false], 4, ['slowWrite a']]);
  });

  test('a turn that is aborted beforehand runs nothing', async () => {
    const { log, turn } = await setup();
    await expect(turn([call('read', { path: 'a' })], { signal: AbortSignal.abort() })).rejects.toThrow('aborted');
    expect(log).toEqual([]);
  });

  test('values go as JSON, and a tool whose input is no object gets it unwrapped', async () => {
    const inputSchema = { type: 'string' };
    const count = tool({ inputSchema, execute: (text) => ({ size: BigInt(text.length), letters: new Set(text) }) });
    const { turn } = await setup({ tools: { count } });
    expect(texts(await turn([call('count', { input: 'aab' })]))).toEqual(['{"size":"3","letters":["a","b"]}']);
  });

  test('a call that a server-side program made names its caller again', async () => {
    const { repl } = await setup();
    const caller = { type: 'program', caller_id: 'run' };
    const item = { type: 'function_call', call_id: 'a', name: 'read', arguments: '{"path":"a"}', caller };
    const events = [{ type: 'response.completed', response: { output: [item] } }];
    const { messages } = await runTurn(decodeStream(events, { format: 'openai-responses' }), repl);
    expect(messages).toEqual([item, { type: 'function_call_output', call_id: 'a', output: 'old', caller }]);
  });

  test('code that comes in one burst says so, and a made-up id stays out of the reply to Gemini', async () => {
    const { repl } = await setup();
    const content = { parts: [{ functionCall: { name: 'repl', args: { code: '6 * 7' } } }] };
    const events = [{ candidates: [{ content, finishReason: 'STOP' }] }];
    const { results, messages } = await runTurn(decodeStream(events, { format: 'gemini' }), repl);
    expect(results[0].cell.stats.burst).toBe(true);
    expect(messages[1].parts).toEqual([{ functionResponse: { name: 'repl', response: { output: '42' } } }]);
  });
});

describe('sources of code', () => {
  const block = (language, code) => `\`\`\`${language}\n${code}\n\`\`\`\n`;

  test('a free-form input streams into its cell', async () => {
    const { repl } = await setup();
    const written = [];
    repl.on('cell', (event) => event.type === 'written' && written.push(event.text));
    const format = 'openai-responses';
    const events = encode(format, [{ id: 'a', name: 'js', freeform: '"a\\tb".length' }]);
    const { messages } = await runTurn(decodeStream(events, { format }), repl, { codeTool: 'js' });
    expect(written).toEqual(['"a\\t', 'b".l', 'engt', 'h']);
    expect(messages[1]).toEqual({ type: 'custom_tool_call_output', call_id: 'a', output: '3' });
  });

  test('fenced blocks launch early and run in order, in the chosen languages only', async () => {
    const { log, turn } = await setup();
    const text =
      block('js', 'const a = await read({ path: "a" });') + block('py', 'a = 1') + block('ts', 'a as string');
    const beforeEnd = () => until(() => expect(log).toEqual(['read a']));
    const { messages } = await turn([{ text }], { fences: true, beforeEnd });
    expect(messages).toEqual([
      { role: 'assistant', content: text },
      { role: 'user', content: 'Result of block 1:\n(no output)\n\nResult of block 2:\nold' },
    ]);
    expect((await turn([{ text }], { fences: ['TS'] })).results).toMatchObject([{ id: 'block-1', name: 'ts' }]);
  });

  test("a Python REPL runs Python's blocks, also one in a list, and not JavaScript's", async () => {
    const { log, turn } = await setup({ language: 'python' });
    const listed = '1. Then:\n   ```repl\n   if a:\n       print(a.upper())\n   ```\n';
    const text = block('Python', 'a = read(path="a")') + block('js', 'const a = 1') + listed + block('py', '[a, None]');
    const beforeEnd = () => until(() => expect(log).toEqual(['read a']));
    expect(texts(await turn([{ text }], { fences: true, beforeEnd }))).toEqual(['(no output)', 'OLD', "['old', None]"]);
  });

  test('a block left open runs only if the model stopped by choice', async () => {
    const { turn } = await setup();
    const parts = [{ text: '```js\n6 * 7' }];
    expect(texts(await turn(parts, { fences: true }))).toEqual(['42']);
    expect(texts(await turn(parts, { fences: true, cut: true }))).toEqual([expect.stringContaining('cut off')]);
  });

  test('none runs unless it is asked for', async () => {
    const { turn } = await setup();
    const text = block('js', '1');
    expect(await turn([{ text }])).toMatchObject({ text, results: [], reason: 'stop', messages: [{ content: text }] });
    expect((await turn([{ reasoning: text }], { fences: true })).results).toEqual([]);
    expect(texts(await turn([cell('1')], { codeTool: false }))).toEqual(['Not run: there is no tool named "repl".']);
  });
});

test("a turn's ordinary calls are bounded by their tool's limit, and not by the budgets", async () => {
  const most = { free: 0, limited: 0 };
  function counting(name, concurrency?) {
    let running = 0;
    async function execute(_input, { signal }) {
      most[name] = Math.max(most[name], ++running);
      await vi.waitUntil(() => most.free === 4 || signal.aborted, { timeout: 20_000, interval: 5 });
      running--;
    }
    return tool({ effect: 'pure', concurrency, execute });
  }
  const tools = { free: counting('free'), limited: counting('limited', 2) };
  const { turn } = await setup({ tools, speculation: { maxInFlight: 1, maxAhead: 1 } });
  const parts = ['limited', 'free'].flatMap((name) => [1, 2, 3, 4].map((n) => call(name, { n })));
  const { results } = await turn(parts, { beforeEnd: () => until(() => expect(most.free).toBe(4)) });
  expect(results.every(({ ok }) => ok)).toBe(true);
  expect(most).toEqual({ free: 4, limited: 2 });
});

test('a result that plain JSON would empty still reaches the model', async () => {
  const value = { failure: new RangeError('too far'), pattern: /a+/, seen: new Set([1n]) };
  const { turn } = await setup({ tools: { odd: tool({ execute: () => value }) } });
  expect(texts(await turn([call('odd', {})]))).toEqual([
    '{"failure":{"name":"RangeError","message":"too far"},"pattern":"/a+/","seen":["1"]}',
  ]);
});

test('a chat completion that comes whole is run, and one that repeats its deltas is not read twice', async () => {
  const { repl } = await setup();
  const made = { id: 'one', type: 'function', function: { name: 'read', arguments: '{"path":"a"}' } };
  const message = { role: 'assistant', content: 'Looking.', tool_calls: [made] };
  const whole = { choices: [{ message, finish_reason: 'tool_calls' }] };
  for (const events of [[whole], [{ choices: [{ delta: message }] }, whole]]) {
    const { messages } = await runTurn(decodeStream(events, { format: 'openai-chat' }), repl);
    expect(messages).toEqual([message, { role: 'tool', tool_call_id: 'one', content: 'old' }]);
  }
});

test('misuse is named', async () => {
  const { repl, turn } = await setup();
  await expect(runTurn([], Promise.resolve(repl))).rejects.toThrow('must be a REPL');
  await expect(runTurn(encode('anthropic', []), repl)).rejects.toThrow('takes the events of decodeStream');
  await expect(turn([], { fences: 'js' })).rejects.toThrow('fences must be');
  await expect(turn([], { parallel: false })).rejects.toThrow("runTurn has no option 'parallel'");
  await expect(turn([], { signal: new AbortController() })).rejects.toThrow('signal must be an AbortSignal');
  await expect(turn([], { codeTool: 'read' })).rejects.toThrow('give codeTool another name');
});
