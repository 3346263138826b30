import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { createRepl, tool } from '../../src/index.js';
import { toolDefinitions } from '../../src/providers/index.js';

const execute = () => {};
const repl = await createRepl({
  tools: {
    tide: tool({ description: 'The tide.', inputSchema: z.object({ port: z.string() }), execute }),
    bare: tool({ execute }),
    'a.b': tool({ execute }),
    sum: tool({ inputSchema: { type: 'array', items: { $ref: '#/$defs/n' }, $defs: { n: {} } }, execute }),
  },
});
afterAll(() => repl.dispose());

const named = { name: 'tide', description: 'The tide.' };
const schema = { type: 'object', properties: { port: { type: 'string' } }, required: ['port'] };
const only = (options) => toolDefinitions(repl, { tools: ['tide'], codeTool: false, ...options });

test("a tool is defined in each provider's shape, with its switches", () => {
  expect(only({ format: 'openai-chat' })).toEqual({
    tools: [{ type: 'function', function: { ...named, parameters: schema } }],
    parallel_tool_calls: true,
  });
  expect(only({ format: 'openai-responses', parallel: false })).toEqual({
    tools: [{ type: 'function', ...named, parameters: schema, strict: false }],
    parallel_tool_calls: false,
  });
  expect(only({ format: 'anthropic', parallel: false })).toEqual({
    tools: [{ ...named, input_schema: schema, eager_input_streaming: true }],
    tool_choice: { type: 'auto', disable_parallel_tool_use: true },
  });
  const tools = [{ functionDeclarations: [{ ...named, parametersJsonSchema: schema }] }];
  expect(only({ format: 'gemini' })).toEqual({ tools });
  expect(only({ format: 'gemini', vertex: true })).toEqual({
    tools,
    toolConfig: { functionCallingConfig: { streamFunctionCallArguments: true } },
  });
});

test('the REPL comes first, and then the tools that have a schema', () => {
  const { tools } = toolDefinitions(repl, { format: 'anthropic' });
  expect(tools.map(({ name }) => name)).toEqual(['repl', 'tide', 'sum']);
  expect(tools[0]).toMatchObject({ description: repl.describe(), input_schema: { required: ['code'] } });
});

test('the REPL can be a custom tool', () => {
  const { tools } = only({ format: 'openai-responses', freeform: true, codeTool: 'js' });
  expect(tools).toMatchObject([{ type: 'custom', name: 'js' }, { type: 'function' }]);
});

test('every input is declared as an object', () => {
  const { tools } = only({ format: 'anthropic', tools: ['bare', 'sum'] });
  const input = { type: 'array', items: { $ref: '#/$defs/n' } };
  expect(tools.map(({ input_schema }) => input_schema)).toEqual([
    { type: 'object', properties: {} },
    { type: 'object', properties: { input }, required: ['input'], $defs: { n: {} } },
  ]);
});

test('a tool whose schema has no JSON form is not offered as one with no arguments', async () => {
  await using dated = await createRepl({
    tools: { book: tool({ inputSchema: z.object({ day: z.date() }), execute() {} }) },
  });
  expect(toolDefinitions(dated, { format: 'anthropic' }).tools).toMatchObject([{ name: 'repl' }]);
  expect(() => toolDefinitions(dated, { format: 'anthropic', tools: ['book'] })).toThrow('no JSON Schema form');
});

test.each([
  [{ format: 'claude' }, 'format must be one of'],
  [{ tools: ['wind'] }, 'no tool named wind'],
  [{ codeTool: 'a.c' }, 'will refuse the name "a.c"'],
  [{ tools: 'tide' }, 'tools must be an array of strings'],
  [{ serial: true }, "no option 'serial'"],
  [{ tools: [] }, 'nothing to define'],
  [{ codeTool: 'tide' }, 'give codeTool another name'],
  [{ freeform: true }, 'openai-responses only'],
  [{ vertex: true }, 'gemini only'],
  [{ format: 'gemini', parallel: false }, 'pass serial to runTurn'],
])('%j is refused', (options, message) => {
  expect(() => only({ format: 'anthropic', ...options })).toThrow(message);
});
