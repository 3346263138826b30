import fc from 'fast-check';
import { APIError } from 'openai';
import { expect, test } from 'vitest';
import { ask } from '../../src/agent/index.js';
import { sizeOf } from '../../src/agent/messages.js';
import { isWindowFull } from '../../src/agent/overflow.js';
import { Transcript } from '../../src/agent/transcript.js';
import { cell, holdSandbox, startModel } from './model.js';

holdSandbox();

const refusal = (status: number, body?: object) => APIError.generate(status, body, undefined, new Headers());
const saying = (status: number, message: string, more = {}) => refusal(status, { error: { message, ...more } });

test.each([
  ['OpenAI', saying(400, 'Input tokens exceed the configured limit of 272000 tokens.')],
  ['OpenAI, by its code', saying(400, 'Invalid request', { code: 'context_length_exceeded' })],
  ['vLLM', saying(400, "This model's maximum context length is 2048 tokens. However, your request has 3000")],
  ['vLLM', saying(400, 'The decoder prompt (length 17772) is longer than the maximum model length of 16384.')],
  ['vLLM', saying(400, 'max_tokens must be at least 1, got -52.')],
  ['an older vLLM', refusal(400, { object: 'error', message: 'Too long' })],
  ['llama.cpp', saying(400, 'request (4390 tokens) exceeds the available context size (4096 tokens)')],
  ['llama.cpp', saying(500, 'Context size has been exceeded.')],
  ['Anthropic', saying(400, 'prompt is too long: 213462 tokens > 200000 maximum')],
  ['Anthropic', saying(400, 'input length and `max_tokens` exceed context limit: 197000 + 8192 > 200000')],
  ['Gemini', saying(400, 'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)')],
  ['Gemini, in a list', refusal(400, [{ error: { message: 'The input token count exceeds the maximum' } }])],
  ['OpenRouter', saying(400, 'Provider returned error', { metadata: { raw: '{"message":"prompt is too long"}' } })],
  ['xAI', refusal(400, { error: "This model's maximum prompt length is 131072 but the request contains 537812" })],
  ['Bedrock', saying(400, 'Input is too long for requested model.')],
  ['TGI', saying(422, 'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096')],
  ['a proxy', refusal(413)],
])('a full window is known from the error of %s', (_, error) => expect(isWindowFull(error)).toBe(true));

test.each([
  saying(429, 'Request too large for gpt-4o on tokens per min'),
  saying(400, 'Too many tokens, please wait', { type: 'ThrottlingException' }),
  saying(400, 'Unsupported value: temperature does not support 0.5'),
  saying(404, 'The model does not exist'),
  saying(504, 'context deadline exceeded'),
  refusal(503),
])('and not from "$message"', (error) => expect(isWindowFull(error)).toBe(false));

const TOO_LONG = 'the request exceeds the available context size';
const printing = (name: string) => cell(`var ${name} = "${name}".repeat(3000); console.log(${name})`);

test.each([
  ['a status', (reply) => reply.fail(400, TOO_LONG)],
  [
    'the stream',
    (reply) => (reply.write(cell('a = ""')), reply.event({ error: { message: TOO_LONG } }), reply.close()),
  ],
])('after an overflow in %s, the older output is cut and the state stays', async (where, refuse) => {
  let refused = 0;
  const model = await startModel({
    Q: [printing('a'), printing('b'), (reply) => (refused++ ? cell('final_answer(a.length)') : refuse(reply))],
  });
  const notes = [];
  const { answer, stats } = await ask('Q', {
    ...model.options,
    maxTurns: 3,
    onEvent: (event) => event.type === 'note' && notes.push(event.text),
  });
  expect({ answer, turns: stats.turns }).toEqual({ answer: '3000', turns: 3 });
  if (where === 'a status') expect(stats.inputTokens).toBe(300);
  const [, , , older, , latest] = model.requests.at(-1).messages.map(({ content }) => content);
  expect(older).toMatch(/^Result of cell 1:\na{82}\n\[… 2818 characters cut.*\]\na{100}$/);
  expect(latest).toMatch(/b{3000}\n\nThis is your last turn/);
  expect(notes).toEqual([expect.stringContaining('window was full')]);
});

test('a window that fills in the middle of a reply gets room too', async () => {
  const model = await startModel({
    Q: [
      printing('a'),
      (reply) => (sizeOf(model.requests.at(-1).messages.slice(1)) < 2000 ? 'Done' : reply.end(undefined, 'length')),
    ],
  });
  expect((await ask('Q', { ...model.options, maxTurns: 3 })).answer).toBe('Done');
});

test("with nothing left to cut, the run ends with the server's error", async () => {
  const model = await startModel({ Q: [printing('a'), (reply) => reply.fail(400, TOO_LONG)] });
  await expect(ask('Q', model.options)).rejects.toThrow(TOO_LONG);
  expect(model.requests.length).toBeLessThan(10);
});

test('a transcript shrinks to little in few steps, and is always one that servers accept', () => {
  const text = fc.nat(30_000).map((length) => 'x'.repeat(length));
  const image = fc.constant({ mimeType: 'image/png', data: new Uint8Array(3) });
  const round = fc.record({
    reply: text,
    outputs: fc.oneof(fc.array(text, { maxLength: 3 }), fc.constant(Array(40).fill('x'.repeat(900)))),
    images: fc.array(image, { maxLength: 1 }),
  });
  fc.assert(
    fc.property(fc.array(round, { maxLength: 40, size: 'max' }), (rounds) => {
      const transcript = new Transcript('System', 'Question');
      for (const each of rounds) transcript.add({ ...each, notes: ['Go on'] });
      let steps = 0;
      do {
        const messages = transcript.messages();
        expect(messages.map(({ role }) => role[0]).join('')).toMatch(/^su(au)*$/);
        expect(messages.every(({ content }) => content.length > 0)).toBe(true);
        expect(messages[1].content).toMatch(/^Question/);
        expect(++steps).toBeLessThan(25);
      } while (transcript.shrink());
      expect(sizeOf(transcript.messages())).toBeLessThan(1500);
    }),
    { seed: 1, numRuns: 30 },
  );
});
