import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { toolResults } from '../support/scripted-model.js';
import { cellCall, eventsOf, scriptedModel, until } from '../support/embedding.js';
import { loadMajor, MAJORS } from './majors.js';

describe.each(MAJORS)('AI SDK $major', ({ major, core, provider }) => {
  let loaded;
  beforeAll(async () => void (loaded = await loadMajor({ core, provider })));

  /** `lookup` is a read of `world`, and `hang` is pure and ends only by abort. */
  async function setUp(options = {}) {
    const { ai, createOpenAICompatible, createCodeMode } = loaded;
    const world = { a: 'A', b: 'B' };
    const log = [];
    const key = z.object({ key: z.string() });
    const logged = (name, execute) => ({
      inputSchema: key,
      execute(input, call) {
        log.push(`${name} ${input.key}`);
        return execute(input, call);
      },
      ...options.inner?.[name],
    });
    const tools = {
      lookup: logged('lookup', ({ key }) => world[key]),
      remove: logged('remove', ({ key }) => delete world[key]),
      hang: logged('hang', (_, { abortSignal }) =>
        sleep(60_000, null, { signal: abortSignal }).catch(() => log.push('aborted')),
      ),
    };
    const code = await createCodeMode({ tools, effects: { lookup: 'read', hang: 'pure' }, ...options.mode });
    onTestFinished(() => code.dispose());

    async function ask(replies, settings = {}) {
      const server = await scriptedModel(replies);
      const model = createOpenAICompatible({ name: 'scripted', baseURL: server.baseURL })('main');
      const common = { model, messages: [{ role: 'user', content: 'Go.' }], stopWhen: ai.stepCountIs(5), onError() {} };
      const result = ai.streamText(code.settings({ ...common, ...settings }));
      const parts = [];
      for await (const part of result.fullStream) parts.push(part);
      return { result, parts, requests: server.requests, results: toolResults(server.requests.at(-1)) };
    }
    const seen = (entry) => () => until(() => log.includes(entry));
    return { ai, createOpenAICompatible, code, world, log, ask, seen, events: eventsOf(code.repl) };
  }

  /** Gives an early call the time to start, in tests that expect none. */
  const longEnough = (code) => async () => {
    await code.repl.run('0');
    await sleep(300);
  };

  test('calls start before the stream ends, and run once', async () => {
    const { ask, seen, log, code } = await setUp();
    const source = `const found = [];\nfor (const key of ['a', 'b']) found.push(await lookup({ key }));\nfound.join("😀")`;
    const { results, requests } = await ask([
      [cellCall(source, { pause: seen('lookup b') })],
      [cellCall('found.length')],
    ]);
    expect(results).toEqual(['A😀B', '2']);
    expect(log).toEqual(['lookup a', 'lookup b']);
    for (const { tools } of requests)
      expect(tools.map((tool) => tool.function.description)).toEqual([code.repl.describe()]);
    expect(code.repl.describe()).toContain('lookup: (input: { key: string })');
  });

  test('Python cells call the same tools with keywords or by position, before the stream ends', async () => {
    const { ask, seen, log } = await setUp({ mode: { language: 'python' } });
    const source = 'found = [lookup(key="a"), lookup("b")]\n"😀".join(found)';
    const { results, requests } = await ask([[cellCall(source, { pause: seen('lookup b') })]]);
    expect(results).toEqual(['A😀B']);
    expect(log).toEqual(['lookup a', 'lookup b']);
    const { description, parameters } = requests[0].tools[0].function;
    expect(description).toContain('def lookup(key: str)');
    expect(parameters.properties.code.description).toBe('The Python cell to run.');
  });

  test('works in a ToolLoopAgent', async () => {
    const { ai, createOpenAICompatible, code, seen } = await setUp();
    const server = await scriptedModel([[cellCall(`await lookup({ key: 'a' });\n`, { pause: seen('lookup a') })]]);
    const model = createOpenAICompatible({ name: 'scripted', baseURL: server.baseURL })('main');
    const result = await new ai.ToolLoopAgent(code.settings({ model })).stream({ prompt: 'Go.' });
    expect(await result.text).toBe('Done.');
    expect(toolResults(server.requests[1])).toEqual(['A']);
  });

  test('works with generateText, where nothing streams', async () => {
    const { ai, createOpenAICompatible, code } = await setUp();
    const call = { name: 'repl', arguments: JSON.stringify({ code: `await lookup({ key: 'a' })` }) };
    const message = { role: 'assistant', tool_calls: [{ id: 'call_1', type: 'function', function: call }] };
    const fetch = async () => Response.json({ choices: [{ message, finish_reason: 'tool_calls' }] });
    const model = createOpenAICompatible({ name: 'scripted', baseURL: 'http://127.0.0.1/v1', fetch })('main');
    expect((await ai.generateText(code.settings({ model, prompt: 'Go.' }))).toolResults).toMatchObject([
      { output: 'A' },
    ]);
  });

  test('imports every kind of schema, generators and the context', async () => {
    const { ai } = loaded;
    const tools = {
      old: { inputSchema: z3.object({ n: z3.number().default(2) }), execute: ({ n }) => n },
      json: { inputSchema: ai.jsonSchema({ type: 'object', required: ['n'] }), execute: () => 'ran' },
      steps: {
        inputSchema: z.object({}),
        async *execute(_, options) {
          yield 'working';
          yield (options.context ?? options.experimental_context).user;
        },
      },
    };
    const { ask } = await setUp({ mode: { tools, effects: {} } });
    const context =
      major === 6 ? { experimental_context: { user: 'u1' } } : { toolsContext: { steps: { user: 'u1' } } };
    const source = `[await old(), await json({}).catch((error) => error.toolName), await steps({})].join()`;
    expect((await ask([[cellCall(source)]], { prepareStep: () => context })).results).toEqual(['2,json,u1']);
  });

  test('refuses a wrong set-up at once', async () => {
    const { createCodeMode } = loaded;
    await expect(createCodeMode({ effects: { typo: 'read' } })).rejects.toThrow('effects names "typo"');
    await expect(createCodeMode({ tools: { client: { inputSchema: z.object({}) } } })).rejects.toThrow('no execute');
    const { code } = await setUp();
    expect(() => code.settings({ tools: { repl: {} } })).toThrow('already has a tool named repl');
    expect(() => code.settings({ prepareCall() {} })).toThrow('prepareCall');
  });

  describe('a call that streams and then', () => {
    const doomed = `await remove({ key: 'a' });\nawait hang({ key: 'x' });\n`;

    test.each([
      ['is invalid', { input: `${JSON.stringify({ code: doomed }).slice(0, -1)},]` }],
      ['is cut off', { ending: 'length' }],
      ['meets a server error', { ending: 'error' }],
    ])('%s runs nothing, and its early calls are aborted', async (_, fate) => {
      const { ask, seen, log } = await setUp();
      await ask([[cellCall(doomed, { pause: seen('hang x'), ...fate })]]);
      await seen('aborted')();
      expect(log).toEqual(['hang x', 'aborted']);
    });

    test('is aborted runs nothing', async () => {
      const { ask, seen, log } = await setUp();
      const controller = new AbortController();
      const pause = () => seen('hang x')().then(() => controller.abort());
      await ask([[cellCall(doomed, { pause })]], { abortSignal: controller.signal });
      await seen('aborted')();
      expect(log).toEqual(['hang x', 'aborted']);
    });

    test('is dropped and retried runs once', async () => {
      const { ask, seen, log } = await setUp();
      await expect(ask([[cellCall(doomed, { pause: seen('hang x'), ending: 'drop' })]])).rejects.toThrow();
      expect((await ask([[cellCall(`await remove({ key: 'b' })`)]])).results).toEqual(['true']);
      expect(log).toEqual(['hang x', 'aborted', 'remove b']);
    });

    test.runIf(major === 7)('is retried by streamRetries runs once', async () => {
      const { ask, log } = await setUp();
      const replies = [[cellCall(doomed, { ending: 'error' })], [cellCall(`await remove({ key: 'b' })`)]];
      expect((await ask(replies, { streamRetries: 1 })).results).toEqual(['true']);
      expect(log).toEqual(['remove b']);
    });

    test('is repaired runs the repaired code, and claims what still applies', async () => {
      const { ask, seen, log } = await setUp();
      const start = `const a = await lookup({ key: 'a' });\n`;
      const input = `{"code":${JSON.stringify(`${start}await remove({ key: 'a' });`)},]`;
      const experimental_repairToolCall = ({ toolCall }) => ({
        ...toolCall,
        input: JSON.stringify({ code: `${start}a + '!'` }),
      });
      const { results } = await ask([[{ tool: 'repl', input, pause: seen('lookup a') }]], {
        experimental_repairToolCall,
      });
      expect(results).toEqual(['A!']);
      expect(log).toEqual(['lookup a']);
    });
  });

  describe('approval of the REPL tool', () => {
    const ways = [
      ['needsApproval', { mode: { needsApproval: true } }, {}],
      ...(major === 7
        ? [
            ['a toolApproval entry', {}, { toolApproval: { repl: 'user-approval' } }],
            [
              'a toolApproval function',
              {},
              { toolApproval: ({ toolCall }) => (toolCall.toolName === 'repl' ? 'user-approval' : undefined) },
            ],
          ]
        : []),
    ];

    describe.each(ways)('by %s', (_, options, settings) => {
      test.each([true, false])('starts nothing until the answer, which is %s', async (approved) => {
        const { ask, log, code } = await setUp(options);
        const first = await ask([[cellCall(`await lookup({ key: 'a' });\n`, { pause: longEnough(code) })]], settings);
        expect(log).toEqual([]);
        const { approvalId } = first.parts.find(({ type }) => type === 'tool-approval-request');
        const messages = [
          { role: 'user', content: 'Go.' },
          ...(await first.result.response).messages,
          { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved }] },
        ];
        await ask([], { ...settings, messages });
        expect(log).toEqual(approved ? ['lookup a'] : []);
      });
    });

    test.runIf(major === 7)('a denied call starts nothing', async () => {
      const { ask, log, code } = await setUp();
      const call = cellCall(`await lookup({ key: 'a' });\n`, { pause: longEnough(code) });
      const { parts } = await ask([[call]], { toolApproval: { repl: 'denied' } });
      expect(parts.map(({ type }) => type)).toContain('tool-output-denied');
      expect(log).toEqual([]);
    });
  });

  describe('approval of a tool inside the REPL', () => {
    const both = `const out = [];\nfor (const key of ['a', 'b']) out.push(await lookup({ key }).catch(() => 'refused'));\nout.join()`;
    const onlyA = (status) => (input) => (input.key === 'a' ? status() : undefined);
    const fail = () => Promise.reject(new Error('The policy is unreachable'));
    const refusals = [
      ['needsApproval', { needsApproval: onlyA(() => true) }, undefined],
      ['a needsApproval that throws', { needsApproval: onlyA(fail) }, undefined],
      ...(major === 7
        ? [
            ['user-approval', {}, { lookup: onlyA(() => 'user-approval') }],
            ['denied', {}, { lookup: onlyA(() => ({ type: 'denied' })) }],
            ['an unknown status', {}, { lookup: onlyA(() => 'maybe') }],
            ['a toolApproval function', {}, ({ toolCall }) => onlyA(() => 'denied')(toolCall.input)],
          ]
        : []),
    ];

    test.each(refusals)('%s fails closed', async (_, lookup, toolApproval) => {
      const { ask, log } = await setUp({ inner: { lookup } });
      expect((await ask([[cellCall(both)]], { toolApproval })).results).toEqual(['refused,B']);
      expect(log).toEqual(['lookup b']);
    });

    test('a person is asked once, and only about the real call', async () => {
      const approve = vi.fn(() => true);
      const { ask, log, seen } = await setUp({
        inner: { lookup: { needsApproval: onlyA(() => true) } },
        mode: { approve },
      });
      const source = `const a = await lookup({ key: 'a' });\nconst b = await lookup({ key: 'b' });\na + b`;
      expect((await ask([[cellCall(source, { pause: seen('lookup b') })]])).results).toEqual(['AB']);
      expect(log).toEqual(['lookup b', 'lookup a']);
      expect(approve.mock.calls).toMatchObject([[{ tool: 'lookup', input: { key: 'a' }, speculative: false }]]);
    });

    test('approval sees the input that the tool would get', async () => {
      const inputSchema = z.object({ key: z.string().toLowerCase() });
      const { ask, log } = await setUp({ inner: { remove: { inputSchema, needsApproval: onlyA(() => true) } } });
      await ask([[cellCall(`await remove({ key: 'B' }); await remove({ key: 'A' })`)]]);
      expect(log).toEqual(['remove b']);
    });

    test('authorize still applies', async () => {
      const { ask } = await setUp({ mode: { authorize: ({ input }) => input.key === 'b' } });
      expect((await ask([[cellCall(both)]])).results).toEqual(['refused,B']);
    });

    test.runIf(major === 7)('toolApproval overrides needsApproval, and a denial is not put to a person', async () => {
      const { ask } = await setUp({ inner: { lookup: { needsApproval: true } }, mode: { approve: () => true } });
      const lookup = ({ key }, { runtimeContext }) => (key === runtimeContext.allowed ? 'approved' : 'denied');
      const settings = { toolApproval: { lookup }, runtimeContext: { allowed: 'b' } };
      expect((await ask([[cellCall(both)]], settings)).results).toEqual(['refused,B']);
    });
  });

  describe("the host's own tools", () => {
    const reading = `await lookup({ key: 'a' });\n`;
    const change = (world, more = {}) => ({
      inputSchema: z.object({ to: z.string() }),
      execute: async ({ to }) => (world.a = await sleep(50, to)),
      ...more,
    });

    test('a cell sees the edit before it, and not the one after', async () => {
      const { ask, world, events } = await setUp();
      const finished = [];
      const pause = () => until(() => events('settled').length > 0);
      const slowly = `await lookup({ key: 'a' }) + await new Promise((done) => setTimeout(done, 150, '')) + await lookup({ key: 'a' });\n`;
      const reply = [
        { tool: 'change', input: { to: '1' } },
        cellCall(slowly, { pause }),
        { tool: 'change', input: { to: '2' } },
      ];
      const { results } = await ask([reply], {
        // Checking the context makes this tool start after the REPL's.
        tools: { change: change(world, { contextSchema: z.object({}) }) },
        toolsContext: { change: {} },
        experimental_onToolCallFinish: ({ toolCall }) => finished.push(toolCall.toolName),
      });
      expect(results).toEqual(['1', '11', '2']);
      expect(finished.filter((name) => name !== 'lookup')).toEqual(['change', 'repl', 'change']);
      expect(events('wasted')[0]).toMatchObject({ reason: 'stale' });
    });

    test('an edit that awaits approval does not hold the cell up', async () => {
      const { ask, world } = await setUp();
      const tools = { change: change(world, { needsApproval: true }) };
      const { parts } = await ask([[{ tool: 'change', input: { to: '1' } }, cellCall(reading)]], { tools });
      expect(parts.filter(({ type }) => type === 'tool-result')).toMatchObject([{ output: 'A' }]);
    });
  });
});
