import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeStream } from '../../src/providers/index.js';
import { decodeAll, encode, endOf, FORMATS, SIGNATURE } from './wire.js';

const STREAMS = 'test/providers/streams';
const oslo = { id: 'a', name: 'tide', input: { port: 'Oslo' } };
const lima = { id: 'b', name: 'tide', input: { port: 'Lima' } };

const endings = (events) => events.filter(({ type }) => type === 'call-end' || type === 'call-cancelled');
const joined = (events, type) => events.flatMap((event) => (event.type === type ? event.text : [])).join('');
const chat = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

function fixture(name) {
  const lines = readFileSync(`${STREAMS}/${name}.jsonl`, 'utf8').trim().split('\n');
  return decodeAll(
    name.split('/')[0],
    lines.map((line) => JSON.parse(line)),
  );
}

test('every fixture gives its expected calls', () => {
  const output = execFileSync(process.execPath, ['scripts/check-streams.js', STREAMS], { encoding: 'utf8' });
  expect(output).toMatch(/^(\d+) of \1 streams/);
});

describe.each(FORMATS)('%s', (format) => {
  test('gives reasoning, text, calls and usage', async () => {
    const events = await decodeAll(format, encode(format, [{ reasoning: 'Think.' }, { text: 'Asking.' }, oslo, lima]));
    expect(joined(events, 'reasoning')).toBe('Think.');
    expect(joined(events, 'text')).toBe('Asking.');
    expect(endings(events)).toEqual([oslo, lima].map((call) => ({ type: 'call-end', ...call })));
    expect(events.at(-1)).toMatchObject({ reason: 'tool-calls', usage: { inputTokens: 12, outputTokens: 7 } });
    expect(JSON.stringify(events.at(-1).messages)).toContain(SIGNATURE);
  });

  test('cancels a call that is cut off, and keeps its neighbour', async () => {
    const events = await decodeAll(format, encode(format, [oslo, { ...lima, cut: true }]));
    expect(endings(events)).toEqual([
      { type: 'call-end', ...oslo },
      { type: 'call-cancelled', id: 'b', name: 'tide', reason: 'cut-off' },
    ]);
    expect(events.at(-1).reason).toBe('length');
  });

  test('calls a stream dropped wherever it stops short, and settles each call', async () => {
    const whole = encode(format, [oslo, lima]);
    for (let length = 0; length <= endOf(format, whole); length++) {
      const events = await decodeAll(format, whole.slice(0, length));
      expect(events.at(-1).reason).toBe('dropped');
      expect(endings(events)).toHaveLength(events.filter(({ type }) => type === 'call-start').length);
    }
  });

  test("cancels open calls before passing on the stream's error", async () => {
    const seen = [];
    async function* failing() {
      yield* encode(format, [oslo]).slice(0, format === 'gemini' ? 2 : 3);
      throw new Error('socket hang up');
    }
    const reading = async () => {
      for await (const event of decodeStream(failing(), { format })) seen.push(event);
    };
    await expect(reading).rejects.toThrow('socket hang up');
    expect(seen.at(-1)).toEqual({ type: 'call-cancelled', id: 'a', name: 'tide', reason: 'dropped' });
  });

  test('throws an error that the provider sends as an event', async () => {
    const events = [{ type: 'error', error: { message: 'Overloaded' } }];
    await expect(decodeAll(format, events)).rejects.toThrow('The provider reported an error: Overloaded');
  });

  test.each(FORMATS.filter((other) => other !== format))('refuses a stream of %s', async (other) => {
    await expect(decodeAll(format, encode(other, [oslo]))).rejects.toThrow(`is in the ${format} format`);
  });

  test("leaves the SDK's events as they were", async () => {
    const events = encode(format, [{ reasoning: 'Think it over.' }, { text: 'Asking now.' }, oslo]);
    const before = structuredClone(events);
    await decodeAll(format, events);
    expect(events).toEqual(before);
  });

  test('decodes a megabyte in fragments of four characters', async () => {
    const input = { code: 'f("{\\", `}`);\n'.repeat(70_000) };
    const events = await decodeAll(format, encode(format, [{ ...oslo, input }]));
    expect(endings(events)[0].input.code === input.code).toBe(true);
  });
});

describe.each(FORMATS.filter((format) => format !== 'gemini'))('JSON text from %s', (format) => {
  test('ends at its last character, whatever it holds and however it is split', async () => {
    const inputs = fc.dictionary(fc.string({ unit: 'binary' }), fc.jsonValue({ stringUnit: 'binary' }));
    const property = fc.asyncProperty(inputs, fc.integer({ min: 1, max: 9 }), async (value, size) => {
      const json = JSON.stringify({ braces: '}"}\\\ufeff', ...value });
      const whole = encode(format, [{ ...oslo, json }], { size });
      const last = endOf(format, whole) - (format === 'openai-chat' ? 0 : 1);
      expect(endings(await decodeAll(format, whole.slice(0, last)))).toEqual([
        { type: 'call-end', ...oslo, input: JSON.parse(json) },
      ]);
      expect(endings(await decodeAll(format, whole.slice(0, last - 1)))[0].type).toBe('call-cancelled');
    });
    await fc.assert(property, { seed: 5, numRuns: 100 });
  });

  const deep = `{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`;
  test.each(['{"a":1,}', "{'a':1}", '{"a":1}}', '{"a":1}{"a":2}', '[1]', '"text"', '{"a":"\n"}', deep])(
    'is cancelled when it is invalid (%#)',
    async (json) => {
      for (const size of [1, json.length]) {
        const events = await decodeAll(format, encode(format, [{ ...oslo, json }, lima], { size }));
        expect(endings(events).slice(-2)).toEqual([
          { type: 'call-cancelled', id: 'a', name: 'tide', reason: 'invalid-json' },
          { type: 'call-end', ...lima },
        ]);
      }
    },
  );
});

describe('the assistant message', () => {
  const messagesOf = async (events) => (await events).at(-1).messages;

  test('of a compatible server keeps its reasoning and signatures, and valid arguments only', async () => {
    const extra_content = { google: { thought_signature: SIGNATURE } };
    const events = [
      chat({ reasoning_content: 'Two ' }),
      chat({ reasoning_content: 'ports.', content: [{ thinking: [{ text: 'Hm.' }] }, { text: 'Asking.' }] }),
      chat({ tool_calls: [{ id: 'a', function: { name: 'tide', arguments: '{"n": 1.0}' }, extra_content }] }),
      chat({ tool_calls: [{ function: { name: 'wind', arguments: '{"n":' } }] }, 'length'),
    ];
    expect(await messagesOf(decodeAll('openai-chat', events))).toEqual([
      {
        role: 'assistant',
        content: 'Asking.',
        reasoning_content: 'Two ports.',
        tool_calls: [
          { id: 'a', type: 'function', function: { name: 'tide', arguments: '{"n": 1.0}' }, extra_content },
          { id: expect.stringMatching(/^call_\w+$/), type: 'function', function: { name: 'wind', arguments: '{}' } },
        ],
      },
    ]);
  });

  test('keeps the calls that the provider ran itself', async () => {
    const [{ content }] = await messagesOf(fixture('anthropic/server-tool'));
    expect(content).toMatchObject([{ input: { query: 'tides' } }, { type: 'web_search_tool_result' }]);
    const items = await messagesOf(fixture('openai-responses/server-program'));
    expect(items.map(({ type }) => type)).toEqual(['web_search_call', 'program', 'function_call']);
    const [{ parts }] = await messagesOf(fixture('gemini/server-code'));
    expect(parts.flatMap(Object.keys)).toEqual(['executableCode', 'codeExecutionResult']);
  });

  test('of Anthropic keeps citations and redacted thinking, and drops what the API refuses', async () => {
    const start = (index, content_block) => ({ type: 'content_block_start', index, content_block });
    const stop = (index) => ({ type: 'content_block_stop', index });
    const events = [
      ...[start(0, { type: 'redacted_thinking', data: SIGNATURE }), stop(0)],
      ...[start(1, { type: 'text', text: '' }), stop(1), start(2, { type: 'text', text: 'High.' })],
      { type: 'content_block_delta', index: 2, delta: { type: 'citations_delta', citation: { cited_text: 'x' } } },
      ...[stop(2), start(3, { type: 'thinking', thinking: 'And th', signature: '' })],
      { type: 'message_delta', delta: { stop_reason: 'max_tokens' } },
    ];
    expect((await messagesOf(decodeAll('anthropic', events)))[0].content).toEqual([
      { type: 'redacted_thinking', data: SIGNATURE },
      { type: 'text', text: 'High.', citations: [{ cited_text: 'x' }] },
    ]);
  });

  test('of Gemini joins text, leaves a signature on its own part, and has no made-up id', async () => {
    const parts = [{ text: 'a' }, { text: 'b' }, { text: '', thoughtSignature: SIGNATURE }, { text: 'c' }];
    const content = { parts: [...parts, { functionCall: { name: 'ports' } }] };
    const [message] = await messagesOf(decodeAll('gemini', [{ candidates: [{ content, finishReason: 'STOP' }] }]));
    expect(message.parts).toEqual([{ text: 'ab' }, parts[2], parts[3], { functionCall: { name: 'ports', args: {} } }]);
  });
});

describe("Gemini's paths", () => {
  async function at(...paths) {
    const partialArgs = paths.map((jsonPath) => ({ jsonPath, numberValue: 1 }));
    const content = { parts: [{ functionCall: { name: 'tide', partialArgs } }] };
    return endings(await decodeAll('gemini', [{ candidates: [{ content, finishReason: 'STOP' }] }]))[0];
  }

  test('treat inherited names as plain keys', async () => {
    const { input } = await at('$.__proto__.a', '$.constructor.b');
    expect(JSON.stringify(input)).toBe('{"__proto__":{"a":1},"constructor":{"b":1}}');
    expect({}).not.toHaveProperty('a');
  });

  test.each([['$'], ['a'], ['$.a[*]'], ['$.a[4000000000]'], ['$.a', '$.a.b'], ['$.a[0]', '$.a.length']])(
    'cancel the call when they do not fit: %s',
    async (...paths) => expect(await at(...paths)).toMatchObject({ reason: 'invalid-json' }),
  );
});

test('text that Responses states only whole is emitted once', async () => {
  const events = encode('openai-responses', [{ text: 'High tide.' }]).filter(({ type }) => !type.endsWith('delta'));
  expect(joined(await decodeAll('openai-responses', events), 'text')).toBe('High tide.');
});

test('a prompt that Gemini blocks is finished, not dropped', async () => {
  const events = await decodeAll('gemini', [{ promptFeedback: { blockReason: 'SAFETY' } }]);
  expect(events).toMatchObject([{ type: 'finish', reason: 'other', rawReason: 'SAFETY', messages: [] }]);
});

test('misuse is named', async () => {
  expect(() => decodeStream([], { format: 'openai' })).toThrow('format must be one of openai-chat, ');
  expect(() => decodeStream(Promise.resolve([]), { format: 'gemini' })).toThrow('await the request');
  await expect(decodeAll('anthropic', [new Uint8Array(2)])).rejects.toThrow('not text or bytes');
});
