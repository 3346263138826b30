import { beforeAll, expect, test, vi } from 'vitest';
import { ask } from '../../src/agent/index.js';
import { createRepl, tool } from '../../src/index.js';
import { cell, startModel } from './model.js';

const language = 'python';

// One standing REPL saves each test from starting the sandbox processes.
beforeAll(async () => {
  const repl = await createRepl({ language, tools: { idle: tool({ effect: 'pure', execute() {} }) } });
  return () => repl.dispose();
});

test("speaks Python throughout, and its prompt's example runs", async () => {
  const example = () => /```repl\n.*?```/s.exec(model.requests[0].messages[0].content)[0];
  const model = await startModel({ Q: [example, cell('final_answer("-".join(llm_query_batched(context.split())))')] });
  const { answer } = await ask('Q', { ...model.options, language, context: 'ruby 😀' });
  expect(answer).toBe('RUBY-😀');
  expect(model.prompts('root')).toEqual([
    '`context` is a str of 6 characters.\n\nQuestion: Q',
    'Result of cell 1:\nruby 😀',
  ]);
  const system = model.requests[0].messages[0].content;
  expect(system).toContain('def rlm_query(question: str, context: Any = ...) -> str');
  expect(system).not.toMatch(/await llm|console|JavaScript/);
});

test('takes no answer from a turn that failed, and gives collections as JSON', async () => {
  const turns = ['final_answer(None)', 'llm_query_batched("ab")', 'final_answer(1)\nmissing()', '1'];
  const model = await startModel({ Q: [...turns, 'final_answer({"é": {1}, "b": (None,)})'].map(cell) });
  expect((await ask('Q', { ...model.options, language })).answer).toBe('{"é": [1], "b": [null]}');
  expect(model.prompts('root').slice(1, 4)).toEqual([
    expect.stringContaining('needs a value'),
    expect.stringContaining('takes a list of prompts'),
    expect.stringContaining('was not taken'),
  ]);
});

test('starts sub-calls and children before the stream ends, with a context by position or by keyword', async () => {
  const model = await startModel({
    Q: [
      async (reply) => {
        reply.write('```python\nparts = [*llm_query_batched(["a"]), rlm_query("Child", {"context": "b"})]\n');
        reply.write('parts.append(rlm_query(question="Child", context={"context": "c"}))\n');
        await vi.waitFor(() => expect(model.prompts('sub').sort()).toEqual(['a', 'b', 'c']), 40_000);
        return 'final_answer("".join(parts))\n```';
      },
    ],
    Child: [cell('final_answer(llm_query(context["context"]))')],
  });
  const { answer, stats } = await ask('Q', { ...model.options, language });
  expect([answer, stats.wastedCalls]).toEqual(['ABC', 0]);
});

test('asks for the first turn while the REPL starts, and closes that request if it does not', async () => {
  const model = await startModel({ Q: [() => {}] });
  const create = vi.spyOn(model.options.client.chat.completions, 'create');
  const failure = new Error('The tracer failed');
  const trace = {
    attach() {
      throw failure;
    },
  };
  await expect(ask('Q', { ...model.options, language, trace })).rejects.toBe(failure);
  expect(create.mock.calls.map(([, { signal }]) => signal.aborted)).toEqual([true]);
  await expect(ask('Q', { ...model.options, language, limits: { cpuMs: -1 } })).rejects.toThrow('cpuMs');
  expect(create).toHaveBeenCalledOnce();
});

test('gives an answer that JSON cannot hold as Python prints it, even beside a tool named `list`', async () => {
  const model = await startModel({ Q: [cell('final_answer({(1, 2): list("a")})')] });
  const tools = { list: tool({ execute() {} }) };
  expect((await ask('Q', { ...model.options, language, tools })).answer).toBe("{(1, 2): ['a']}");
});
