import ts from 'typescript';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createRepl, tool } from '../../src/index.js';
import { serveModel } from '../support/model-server.js';
import { exchanges } from './exchanges.js';
import { encode, endOf, FORMATS, SIGNATURE } from './wire.js';

const FIRST = [
  { reasoning: 'Two ports.' },
  { text: 'Checking.' },
  { id: 'call_a', name: 'tide', input: { port: 'Oslo' } },
  { id: 'call_b', name: 'repl', input: { code: 'await tide({ port: "Lima" })' } },
];

/** Serves two messages. The first does not end until both of its calls to `tide` have started. */
async function setup(format, { drop = false } = {}) {
  const requests = [];
  const ports = [];
  let bothStarted;
  const started = new Promise((resolve) => (bothStarted = resolve));
  const tide = tool({
    effect: 'read',
    inputSchema: z.object({ port: z.string() }),
    execute({ port }) {
      if (ports.push(port) === 2) bothStarted();
      return `High at ${port}`;
    },
  });
  const server = await serveModel(async (request, reply) => {
    const events = encode(format, requests.push(request) === 1 ? FIRST : [{ text: 'High at both.' }]);
    for (const [index, event] of events.entries()) {
      if (index === endOf(format, events)) {
        await started;
        if (drop) break;
      }
      reply.event(event, event.type);
    }
    reply.close();
  });
  const repl = await createRepl({ tools: { tide } });
  onTestFinished(async () => {
    server.close();
    await repl.dispose();
  });
  return { url: new URL(server.baseURL).origin, repl, requests, ports };
}

const [tideInput, replInput] = FIRST.slice(2).map(({ input }) => input);

/** What each second request must hold after the question. */
const HISTORY = {
  'openai-chat': [
    {
      content: 'Checking.',
      reasoning_details: [{ text: 'Two ports.', signature: SIGNATURE }],
      tool_calls: [{ id: 'call_a' }, { id: 'call_b', function: { arguments: JSON.stringify(replInput) } }],
    },
    { tool_call_id: 'call_a', content: 'High at Oslo' },
    { tool_call_id: 'call_b', content: 'High at Lima' },
  ],
  'openai-responses': [
    { type: 'reasoning', encrypted_content: SIGNATURE },
    { content: [{ text: 'Checking.' }] },
    { call_id: 'call_a', arguments: JSON.stringify(tideInput) },
    { call_id: 'call_b' },
    { call_id: 'call_a', output: 'High at Oslo' },
    { call_id: 'call_b', output: 'High at Lima' },
  ],
  anthropic: [
    {
      content: [
        { thinking: 'Two ports.', signature: SIGNATURE },
        { text: 'Checking.' },
        { id: 'call_a', input: tideInput },
        { id: 'call_b', input: replInput },
      ],
    },
    {
      content: [
        { tool_use_id: 'call_a', content: 'High at Oslo' },
        { tool_use_id: 'call_b', content: 'High at Lima' },
      ],
    },
  ],
  gemini: [
    {
      parts: [
        { text: 'Two ports.', thought: true },
        { text: 'Checking.' },
        { functionCall: { args: tideInput }, thoughtSignature: SIGNATURE },
        { functionCall: { args: replInput } },
      ],
    },
    { parts: ['Oslo', 'Lima'].map((port) => ({ functionResponse: { response: { output: `High at ${port}` } } })) },
  ],
};

describe.each(FORMATS)('the official client for %s', (format) => {
  test.each([false, true])('completes two turns, with calls that start early (variant: %s)', async (variant) => {
    const { url, repl, requests, ports } = await setup(format);
    expect(await exchanges[format](url, repl, variant)).toBe('High at both.');
    expect(ports).toEqual(['Oslo', 'Lima']);
    const { messages, input, contents, toolConfig } = requests[1];
    expect((messages ?? input ?? contents).slice(1)).toMatchObject(HISTORY[format]);
    const streamsArguments = toolConfig?.functionCallingConfig.streamFunctionCallArguments ?? false;
    expect(streamsArguments).toBe(format === 'gemini' && variant);
  });

  test('fails the turn when the response ends early', async () => {
    const { url, repl } = await setup(format, { drop: true });
    await expect(exchanges[format](url, repl, false)).rejects.toThrow('ended before the model finished');
  });
});

test("the clients' own types accept our messages and definitions", { timeout: 240_000 }, () => {
  const file = 'test/providers/exchanges.ts';
  const { compilerOptions } = ts.readConfigFile('tsconfig.json', ts.sys.readFile).config;
  const program = ts.createProgram([file], ts.convertCompilerOptionsFromJson(compilerOptions, '.').options);
  const errors = program.getSemanticDiagnostics(program.getSourceFile(file));
  expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);
});
