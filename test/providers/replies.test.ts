// What runs and what goes back when a message is not the plain kind: discarded, empty, from a container, with images.
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { decodeStream, runTurn } from '../../src/providers/index.js';
import { decodeAll, encode, FORMATS } from './wire.js';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const png = Buffer.from(PNG, 'base64');
let sent;
let shown;
const tools = {
  send: tool({ execute: ({ to }) => void sent.push(to) }),
  look: tool({ effect: 'pure', execute: () => shown }),
};
const repl = await createRepl({ tools });
afterAll(() => repl.dispose());
beforeEach(() => void (sent = []));

const send = (to) => ({ id: to, name: 'send', input: { to } });
const fenced = (to) => `\`\`\`js\nawait send({ to: '${to}' })\n\`\`\`\n`;
const run = (format, events, options = {}) =>
  runTurn(decodeStream(events, { format }), repl, { fences: true, ...options });
const chat = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const toolUse = (to, more = {}) => ({ type: 'tool_use', ...send(to), ...more });

function claude(blocks, delta = { stop_reason: 'tool_use' }) {
  const events = blocks.flatMap(({ incomplete, ...content_block }, index) => [
    { type: 'content_block_start', index, content_block },
    { type: 'content_block_stop', index, incomplete },
  ]);
  return [...events, { type: 'message_delta', delta }];
}

describe.each(FORMATS)('%s', (format) => {
  test.each(['<think>', ''])('a draft in thinking that opens with %j runs nothing', async (opening) => {
    const text = `${opening}\n${fenced('draft')}\`\`\`js\nawait send({ to: 'open' })\n</think>\n\n${fenced('ann')}`;
    const turn = await run(format, encode(format, [{ text }]));
    expect([sent, turn.text, turn.results.map(({ id }) => id)]).toEqual([['ann'], fenced('ann'), ['block-1']]);
  });

  test.each([[[]], [[{ reasoning: 'Hm.' }]]])('a message with only %j does not go back', async (parts) => {
    expect((await run(format, encode(format, parts))).messages).toEqual([]);
  });

  test('what a cell or a fenced block displays is sent as an image', async () => {
    const code = `display({ mimeType: 'image/png', data: '${PNG}' })`;
    const parts = [{ text: `\`\`\`js\n${code}\n\`\`\`\n` }, { id: 'a', name: 'repl', input: { code } }];
    const { messages } = await run(format, encode(format, parts));
    const answers = JSON.stringify(messages.slice(format === 'openai-responses' ? 2 : 1));
    expect(answers.split(PNG)).toHaveLength(3);
  });

  test('an image is sent as one, and the model is told of what cannot be', async () => {
    const file = { mimeType: 'application/zip', data: new Uint8Array(3) };
    shown = [{ type: 'image', mimeType: 'image/jpeg', data: PNG }, file, { raw: Buffer.alloc(9) }];
    const events = encode(format, [{ id: 'a', name: 'look' }]);
    const { messages, results } = await run(format, events);
    const url = `data:image/png;base64,${PNG}`;
    const image = {
      'openai-chat': { type: 'image_url', image_url: { url } },
      'openai-responses': { type: 'input_image', image_url: url, detail: 'auto' },
      anthropic: { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } },
      gemini: { inlineData: { mimeType: 'image/png', data: PNG } },
    }[format];
    expect(JSON.stringify(messages.at(-1))).toContain(JSON.stringify(image));
    expect(results[0].text).toMatch(
      /"\[attachment 1\]".*"\[9 bytes\]".*\nNote: attachment 2 \(application\/zip, 3 bytes\) is not/,
    );
    const textOnly = JSON.stringify((await run(format, events, { images: false })).messages);
    expect(textOnly).not.toContain(PNG);
    expect(textOnly).toContain('only text can be sent here');
  });
});

test('thinking that is cut short runs nothing, if the prompt is known to open it', async () => {
  const format = 'openai-chat';
  const events = encode(format, [{ text: fenced('draft') }], { cut: true });
  const turn = await runTurn(decodeStream(events, { format, thinkTags: 'opened' }), repl, { fences: true });
  expect([sent, turn.text, turn.reason]).toEqual([[], '', 'length']);
});

test('a prompt that opens the thinking hides no text of a server that sends the thinking apart', async () => {
  const events = [chat({ reasoning_content: 'Hm.' }), chat({ content: 'Yes' }, 'stop')];
  expect((await runTurn(decodeStream(events, { format: 'openai-chat', thinkTags: 'opened' }), repl)).text).toBe('Yes');
});

test.each([
  ['<think>Perhaps', 'No.</think>', 'tool_calls', ['ann']],
  ['Perhaps', '\n</think>\n', 'tool_calls', ['ann']],
  ['<think>Perhaps', 'Or', 'length', []],
  ['<think>I will send both.', '', 'tool_calls', ['first', 'ann']],
  ['One.\n', '<think>And?</think>', 'tool_calls', ['first', 'ann']],
])('a call between %j and %j runs only if it is no draft', async (before, after, reason, expected) => {
  const call = (to, index) => ({ index, id: to, function: { name: 'send', arguments: JSON.stringify({ to }) } });
  const { results } = await run('openai-chat', [
    chat({ content: before, tool_calls: [call('first', 0)] }),
    chat({ content: after, tool_calls: [call('ann', 1)] }, reason),
  ]);
  expect(sent).toEqual(expected);
  expect(results[0].text.includes('part of your thinking')).toBe(!expected.includes('first'));
});

test('a call in the older form of Chat Completions is not lost', async () => {
  const { messages } = await run('openai-chat', [
    chat({ function_call: { name: 'send', arguments: '{"to":' } }),
    chat({ function_call: { arguments: '"ann"}' } }, 'function_call'),
  ]);
  expect([sent, messages[1].tool_call_id]).toEqual([['ann'], messages[0].tool_calls[0].id]);
});

test.each([
  ['openai-chat', '"tool_calls"}', '"content_filter"}'],
  ['openai-chat', '"tool_calls"}', '"abort"}'],
  ['openai-responses', '"incomplete_details":null', '"incomplete_details":{"reason":"content_filter"}'],
  ['anthropic', '"stop_reason":"tool_use"', '"stop_reason":"refusal"'],
  ['anthropic', '"stop_reason":"tool_use"', '"stop_reason":"schema_enforcement_failed"'],
  ['gemini', '"STOP"', '"SAFETY"'],
  ['gemini', '"STOP"', '"UNEXPECTED_TOOL_CALL"'],
])('a discarded message runs nothing and does not go back (%s, %#)', async (format, usual, reason) => {
  const events = JSON.stringify(encode(format, [{ text: fenced('bob') }, send('ann')])).replace(usual, reason);
  const turn = await run(format, JSON.parse(events));
  expect(turn).toMatchObject({
    reason: 'other',
    discarded: true,
    messages: [],
    results: [],
    usage: { outputTokens: 7 },
  });
  await repl.run('1');
  expect(sent).toEqual([]);
});

test("a gateway's closing word does not hide that the reply was cut short", async () => {
  expect((await run('openai-chat', [chat({ content: 'An' }, 'length'), chat({}, 'stop')])).reason).toBe('length');
  const response = { status: 'incomplete', output: [] };
  expect((await run('openai-responses', [{ type: 'response.completed', response }])).reason).toBe('other');
});

test('a call that Responses marks incomplete does not run, though its JSON is whole', async () => {
  const events = JSON.stringify(encode('openai-responses', [send('ann')])).replaceAll('"completed"', '"incomplete"');
  expect((await run('openai-responses', JSON.parse(events))).results).toMatchObject([{ ok: false }]);
  expect(sent).toEqual([]);
});

test('a custom tool of Chat Completions runs, and goes back as one', async () => {
  const { messages } = await run('openai-chat', [
    chat({ tool_calls: [{ index: 0, id: 'a', type: 'custom', custom: { name: 'repl', input: '6 *' } }] }),
    chat({ tool_calls: [{ index: 0, custom: { input: ' 7' } }] }, 'tool_calls'),
  ]);
  expect(messages[0].tool_calls).toEqual([{ id: 'a', type: 'custom', custom: { name: 'repl', input: '6 * 7' } }]);
  expect(messages[1]).toEqual({ role: 'tool', tool_call_id: 'a', content: '42' });
});

test.each(FORMATS.slice(0, 3))('a name that %s would refuse in the history is respelled', async (format) => {
  const { messages } = await run(format, encode(format, [{ id: 'a', name: 'multi_tool_use.parallel' }]));
  expect(JSON.stringify(messages[0])).toContain('"multi_tool_use_parallel"');
});

describe('Anthropic', () => {
  const thinking = { type: 'thinking', thinking: 'Hm.', signature: 's' };
  const kinds = ({ messages }) => messages[0].content.map(({ id, type }) => id ?? type);

  test('keeps only the text and the finished server calls of a model that declined', async () => {
    const turn = await run(
      'anthropic',
      claude([
        ...[thinking, { type: 'text', text: 'Well.\n' }, toolUse('first')],
        ...['done', 'open'].map((id) => ({ type: 'server_tool_use', id })),
        { type: 'web_search_tool_result', tool_use_id: 'done' },
        { type: 'text', text: fenced('cut'), incomplete: true },
        ...[{ type: 'fallback' }, thinking, { type: 'text', text: '\n' }, toolUse('second')],
      ]),
    );
    expect([sent, turn.text]).toEqual([['second'], 'Well.\n\n']);
    expect(kinds(turn)).toEqual(['text', 'done', 'web_search_tool_result', 'fallback', 'thinking', 'second']);
    expect(turn.messages[1].content).toMatchObject([{ tool_use_id: 'second' }]);
  });

  test('runs no block that is incomplete', async () => {
    const turn = await run(
      'anthropic',
      claude([toolUse('a'), toolUse('b', { incomplete: true })], { stop_reason: 'max_tokens' }),
    );
    expect([sent, kinds(turn), turn.results.length]).toEqual([['a'], ['a'], 1]);
  });

  test("gives the container's id, and answers its calls with results alone", async () => {
    shown = { mimeType: 'image/png', data: png };
    const caller = { type: 'code_execution_20250825', tool_id: 'code' };
    const blocks = [
      ...[
        { type: 'text', text: '```js\n6 * 7\n```\n' },
        { type: 'server_tool_use', id: 'code' },
      ],
      ...[toolUse('ann', { toolset_name: 'mail' }), toolUse('b', { name: 'look', caller })],
    ];
    const turn = await run('anthropic', claude(blocks, { stop_reason: 'tool_use', container: { id: 'box' } }));
    expect([turn.container, kinds(turn)]).toEqual(['box', ['text', 'code', 'ann', 'b']]);
    expect(turn.messages[1].content).toEqual([
      { type: 'tool_result', tool_use_id: 'ann', toolset_name: 'mail', content: '(no output)\n\nResult:\n42' },
      { type: 'tool_result', tool_use_id: 'b', content: expect.stringContaining('is not shown') },
    ]);
  });

  test('is sent no image that is too large', async () => {
    const tall = Buffer.from(png);
    tall.writeUInt32BE(9000, 20);
    shown = [tall, Buffer.concat([png, Buffer.alloc(4e6)]), ...Array(110).fill(png)].map((data) => ({
      mimeType: 'image/png',
      data,
    }));
    const { messages } = await run('anthropic', claude([toolUse('a', { name: 'look' })]));
    const [{ text }, ...images] = messages[1].content[0].content;
    expect(text).toMatch(
      /8000 pixels a side.\n.*3932160 bytes.\n.*attachment 103 .*100 images.*\n.*\n.*\nNote: 7 later/,
    );
    expect(images).toHaveLength(100);
  });
});

describe('usage counts what is billed', () => {
  const counts = { prompt_tokens: 10, completion_tokens: 5 };
  const iteration = (type, input_tokens, output_tokens) => ({ type, input_tokens, output_tokens });
  const delta = (...iterations) => ({
    type: 'message_delta',
    usage: { input_tokens: 10, output_tokens: 5, iterations },
  });
  const reasoning = { reasoning_tokens: 3 };

  test.each([
    [
      'openai-chat',
      { choices: [], usage: { ...counts, total_tokens: 15, completion_tokens_details: reasoning } },
      10,
      5,
    ],
    [
      'openai-chat',
      { choices: [], usage: { ...counts, total_tokens: 18, completion_tokens_details: reasoning } },
      10,
      8,
    ],
    ['openai-chat', { choices: [], usage: { ...counts, total_tokens: 115, cache_read_input_tokens: 100 } }, 110, 5],
    ['openai-chat', { choices: [], usage: { ...counts, total_tokens: 15, cache_read_input_tokens: 8 } }, 10, 5],
    ['openai-chat', { choices: [{ usage: counts }] }, 10, 5],
    ['openai-chat', { choices: [], x_groq: { usage: counts } }, 10, 5],
    [
      'openai-responses',
      { type: 'response.completed', response: { usage: { input_tokens: 1, output_tokens: 2, total_tokens: 9 } } },
      1,
      8,
    ],
    [
      'anthropic',
      delta(iteration('compaction', 100, 1), iteration('advisor_message', 20, 2), iteration('message', 10, 5)),
      130,
      8,
    ],
    [
      'anthropic',
      delta(iteration('message', 99, 0), iteration('message', 7, 1), iteration('fallback_message', 10, 5)),
      17,
      6,
    ],
    [
      'gemini',
      { candidates: [], usageMetadata: { promptTokenCount: 2, toolUsePromptTokenCount: 7, thoughtsTokenCount: 1 } },
      9,
      1,
    ],
  ])('%s (%#)', async (format, event, inputTokens, outputTokens) => {
    expect((await decodeAll(format, [event])).at(-1).usage).toEqual({ inputTokens, outputTokens });
  });
});
