import { describe, expect, test, vi } from 'vitest';
import { ask } from '../../src/agent/index.js';
import { tool } from '../../src/index.js';
import { cell, gate, holdSandbox, startModel } from './model.js';

holdSandbox();

describe('turns', () => {
  test('keeps the context out of the prompt, and state between turns', async () => {
    const model = await startModel({
      Q: [
        cell('const words = context.split(" "); console.log(words.length)'),
        cell('final_answer((await llm_query_batched(words)).join("-"))'),
      ],
    });
    const { answer, stats } = await ask('Q', { ...model.options, context: 'ruby jade', temperature: 0.5 });
    expect(answer).toBe('RUBY-JADE');
    expect(stats).toEqual({ turns: 2, calls: 2, inputTokens: 400, outputTokens: 40, wastedCalls: 0, wastedTokens: 0 });
    expect(model.prompts('root')).toEqual([
      '`context` is a string of 9 characters.\n\nQuestion: Q',
      'Result of cell 1:\n2',
    ]);
    expect(model.requests[1].messages[0]).toEqual(model.requests[0].messages[0]);
    expect(model.requests.map(({ temperature }) => temperature)).toEqual([0.5, 0.5, 0.5, 0.5]);
  });

  test.each([
    ['a reply with no cell', ['It is 4.\n'], 'It is 4.'],
    ['the reply after an empty one', ['', 'Four'], 'Four'],
    ['a number', [cell('final_answer(0)')], '0'],
    ['an empty string', [cell('final_answer("")')], ''],
    ['collections as JSON', [cell('final_answer(new Map([["a", new Set([1])]]))')], '{"a":[1]}'],
    ['nothing from a turn that failed', [cell('final_answer("early"); missing()'), cell('1'), 'late'], 'late'],
    ['no promise', [cell('final_answer(llm_query("x"))'), 'later'], 'later'],
  ])('takes as the answer %s', async (_, turns, expected) => {
    const model = await startModel({ Q: turns });
    expect((await ask('Q', model.options)).answer).toBe(expected);
  });

  test.each([
    [{ maxTurns: 0 }, 'maxTurns must be a whole number of at least 1'],
    [{ maxDepth: Infinity }, 'maxDepth must be a whole number of at least 0'],
    [{ thinkTags: 'on' }, 'thinkTags must be'],
    [{ model: '' }, 'model must be'],
    [{ client: {} }, 'client must be'],
    [{ tools: { llm_query: tool({ execute() {} }) } }, 'cannot be called llm_query'],
  ])('refuses %o', async (options, message) => {
    const model = await startModel({});
    await expect(ask('Q', { ...model.options, ...options })).rejects.toThrow(message);
  });
});

describe('speculation', () => {
  test('starts sub-calls and children before the stream ends', async () => {
    const model = await startModel({
      Q: [
        async (reply) => {
          reply.write('```repl\nconst a = await llm_query("a");\nconst b = await rlm_query("Child", "b");\n');
          await vi.waitFor(() => expect(model.prompts('sub').sort()).toEqual(['a', 'b']), 20_000);
          return 'final_answer(a + b);\n```';
        },
      ],
      Child: [cell('final_answer(await llm_query(context))')],
    });
    expect(await ask('Q', model.options)).toMatchObject({ answer: 'AB', stats: { calls: 3, wastedCalls: 0 } });
  });

  test('stops a child that is not wanted, and counts all that it spent as waste', async () => {
    const asked = gate();
    const model = await startModel(
      {
        Q: [
          async (reply) => {
            reply.write('```repl\nconst a = await rlm_query("Child");\nconsole.log(a);\n');
            await asked.opened;
            return ') oops\n```';
          },
          'Never mind.',
        ],
        Child: [cell('await llm_query("12345678")')],
      },
      () => asked.open(),
    );
    const { stats } = await ask('Q', model.options);
    expect(stats).toMatchObject({ calls: 2, wastedCalls: 2, wastedTokens: 110 + 2 });
    await vi.waitFor(() => expect(model.running.size).toBe(0));
  });

  test.each([
    [[], 'pure'],
    [['pure', 'read'], 'read'],
    [['write', 'read'], 'write'],
  ])('with tools that are %j, rlm_query is %s', async (effects, expected) => {
    const model = await startModel({ Q: ['Done'] });
    const tools = Object.fromEntries(effects.map((effect) => [effect, tool({ effect, execute() {} })]));
    const attach = vi.fn();
    await ask('Q', { ...model.options, tools, trace: { attach } });
    expect(attach.mock.calls[0][0].tools.rlm_query.effect).toBe(expected);
  });
});

describe('children', () => {
  test("get the host's tools, approval, caller and tracer", async () => {
    const model = await startModel({
      Q: [cell('final_answer(await rlm_query("Child", { n: 1 }))')],
      Child: [cell('final_answer([await save(context.n), await save(2).catch(() => "refused")])')],
    });
    const attach = vi.fn();
    const { answer } = await ask('Q', {
      ...model.options,
      tools: { save: tool({ execute: (n, { caller }) => `${caller} saved ${n}` }) },
      caller: 'ada',
      authorize: ({ input }) => input !== 2,
      trace: { attach },
    });
    expect(answer).toBe('["ada saved 1","refused"]');
    expect(attach.mock.calls.map(([, parent]) => parent?.tool)).toEqual([undefined, 'rlm_query']);
  });

  test.each(['off', 'balanced'])('never deadlock on one place, at %s', async (speculation) => {
    const fanOut = (question: string) =>
      cell(`const parts = await Promise.all(["a", "b"].map((x) => rlm_query("${question}", context + x)));
final_answer(await llm_query(parts.join(" ")))`);
    let [running, most] = [0, 0];
    const model = await startModel(
      { Q: [fanOut('Child')], Child: [fanOut('Leaf')], Leaf: [cell('final_answer(await llm_query(context))')] },
      async (_, prompt) => {
        most = Math.max(most, ++running);
        await new Promise((resolve) => setTimeout(resolve, 10));
        running--;
        return prompt;
      },
    );
    const { answer } = await ask('Q', { ...model.options, speculation, concurrency: 1, maxDepth: 2 });
    expect(answer).toBe('aa ab ba bb');
    if (speculation === 'off') expect(most).toBe(1);
  });
});

describe('bounds', () => {
  test.each([0, 1, 2])('depth %i', async (maxDepth) => {
    const model = await startModel({
      Q: [cell('final_answer(typeof rlm_query === "function" ? 1 + Number(await rlm_query("Q")) : 0)')],
    });
    expect((await ask('Q', { ...model.options, maxDepth })).answer).toBe(String(maxDepth));
  });

  test('turns, with a warning before the last', async () => {
    const model = await startModel({ Q: [cell('1')] });
    await expect(ask('Q', { ...model.options, maxTurns: 3 })).rejects.toThrow('no answer in 3 turns');
    expect(model.prompts('root').map((prompt) => prompt.includes('last turn'))).toEqual([false, false, true]);
  });

  test('calls, shared with children, leaving the top agent free to answer', async () => {
    const model = await startModel({
      Q: [cell('await rlm_query("Child"); for (let i = 0; ; i++) await llm_query("q" + i)'), (_, result) => result],
      Child: [cell('final_answer(await llm_query("x"))')],
    });
    const { answer, stats } = await ask('Q', { ...model.options, maxCalls: 5 });
    expect(answer).toContain('All 5 sub-calls are spent');
    expect(stats.calls).toBe(5);
    expect(model.requests.length).toBeLessThanOrEqual(2 + 5);
  });
});

describe('failures', () => {
  test('the client retries rate limits and server errors', async () => {
    const failOnce = (status: number, text: string) => {
      let failed = false;
      return (reply) => (failed ? text : ((failed = true), reply.fail(status, 'Busy')));
    };
    const model = await startModel(
      { Q: [failOnce(429, cell('final_answer(await llm_query("x"))'))] },
      failOnce(503, 'fine'),
    );
    expect(await ask('Q', model.options)).toMatchObject({ answer: 'fine', stats: { turns: 1, calls: 1 } });
  });

  test.each([
    ['is refused', (reply) => reply.fail(400, 'The prompt is too long'), 'too long'],
    ['breaks off', (reply) => (reply.write('Half'), reply.end(undefined, null)), 'broke off'],
  ])('a sub-call that %s throws in the cell', async (_, sub, message) => {
    const model = await startModel({ Q: [cell('await llm_query("x")'), (_, result) => result] }, sub);
    expect((await ask('Q', model.options)).answer).toContain(message);
  });

  test("the signal cancels every request in flight, children's too", async () => {
    const model = await startModel(
      {
        Q: [cell('await Promise.all([llm_query("a"), rlm_query("Child"), rlm_query("Slow")])')],
        Child: [cell('await llm_query("b")')],
        Slow: [(reply) => reply.write('Thinking')],
      },
      () => {},
    );
    const controller = new AbortController();
    const asked = ask('Q', { ...model.options, signal: controller.signal });
    await vi.waitFor(() => expect(model.requests).toHaveLength(5), 20_000);
    controller.abort(new Error('Stop'));
    await expect(asked).rejects.toThrow('Stop');
    await vi.waitFor(() => expect(model.running.size).toBe(0));
  });
});
