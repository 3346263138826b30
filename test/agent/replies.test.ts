// What real servers send, and what they accept in return.
import { describe, expect, test, vi } from 'vitest';
import { ask } from '../../src/agent/index.js';
import { tool } from '../../src/index.js';
import { cell, holdSandbox, startModel } from './model.js';

holdSandbox();

const ending = (text: string, reason: string) => (reply) => (reply.write(text), reply.end(undefined, reason));
const RELAY = cell('final_answer(await llm_query("x").catch((error) => error.message))');

describe('thinking', () => {
  const draft = `Perhaps\n${cell('await remove(); final_answer("draft")')}`;

  test.each([
    ['between tags', [`<think>${draft}</think>Done`], {}],
    ['with no opening tag', [`${draft}</think>Done`], {}],
    ['that is all of a reply', [`<think>${draft}</think>`, 'Done'], {}],
    ['that is cut short', [ending(`<think>${draft}`, 'length'), 'Done'], {}],
    ['with no tag at all, once that is known', [`Hm.</think>${cell('1')}`, ending(draft, 'length'), 'Done'], {}],
    ['with no tag at all, if told', [ending(draft, 'length'), 'Hm.</think>Done'], { thinkTags: 'opened' }],
  ])('%s runs no cell, is no answer and is not sent back', async (_, turns, options) => {
    const execute = vi.fn();
    const model = await startModel({ Q: turns });
    const { answer } = await ask('Q', { ...model.options, ...options, tools: { remove: tool({ execute }) } });
    expect(answer).toBe('Done');
    expect(execute).not.toHaveBeenCalled();
    for (const { content } of model.requests.at(-1).messages) expect(content).toMatch(/^(?!.*Perhaps)\S/s);
  });

  test.each([
    ['<think>Yes?</think>\n\nno', {}, 'no'],
    ['Yes?\n</think>\n\nno', {}, 'no'],
    ['<think>Yes?', {}, "The model's reply had thinking and nothing else"],
    ['<think>Yes?</think>', { thinkTags: false }, '<think>Yes?</think>'],
  ])('a sub-call that says %j, with %j, gives %j', async (said, options, expected) => {
    const model = await startModel({ Q: [RELAY] }, said);
    expect((await ask('Q', { ...model.options, ...options })).answer).toBe(expected);
  });
});

describe.each(['length', 'content_filter', 'abort'])('a reply that ends with %s', (reason) => {
  test('gives no answer, in its text or in a cell', async () => {
    const model = await startModel({ Q: [ending('It is 1', reason), ending(cell('final_answer(1)'), reason), '12'] });
    expect((await ask('Q', model.options)).answer).toBe('12');
    expect(model.prompts('root')[1]).toContain(`cut short (${reason})`);
  });

  test('throws in the cell that asked for it', async () => {
    const model = await startModel({ Q: [RELAY] }, ending('Ann, Bob, Ca', reason));
    expect((await ask('Q', model.options)).answer).toMatch(/^The model's reply was cut short/);
  });
});

test('half of a surrogate pair never reaches the server', async () => {
  const model = await startModel({ Q: [cell('final_answer(await llm_query(context.slice(0, 2)))')] });
  expect((await ask('Q', { ...model.options, context: 'a😀' })).answer).toBe('A\ufffd');
});

test('usage has the thinking that is billed, and nothing for a request that was refused', async () => {
  const usage = { prompt_tokens: 7, completion_tokens: 2, total_tokens: 309 };
  const model = await startModel(
    { Q: [cell('await llm_query("a"); await llm_query("b")'), 'Done'] },
    (reply, prompt) =>
      prompt === 'b'
        ? reply.fail(400, 'No')
        : (reply.write('A'), reply.end({ ...usage, completion_tokens_details: { reasoning_tokens: 300 } })),
  );
  const { stats } = await ask('Q', { ...model.options, speculation: 'off' });
  expect(stats).toMatchObject({ inputTokens: 207, outputTokens: 322 });
});

describe('attachments', () => {
  const showing = (data: string) => cell(`display({ mimeType: "image/png", data: "${data}" })`);
  const PNG = 'iVBORw0KGgo=';
  const describing = (reply, prompt) => (typeof prompt === 'string' ? prompt : reply.fail(400, 'No images'));

  test('an image goes to the model', async () => {
    const model = await startModel({ Q: [showing(PNG), 'A cat'] });
    await ask('Q', model.options);
    expect(model.prompts('root')[1]).toEqual([
      { type: 'text', text: expect.stringContaining('Result of cell 1') },
      { type: 'image_url', image_url: { url: `data:image/png;base64,${PNG}` } },
    ]);
  });

  test.each([
    ['the server refuses it', PNG, 'cannot be shown to you'],
    ['it is no image', 'AQID', 'is not shown'],
  ])('the model is told when %s', async (_, data, note) => {
    const model = await startModel({ Q: [showing(data), describing] });
    expect((await ask('Q', model.options)).answer).toContain(note);
  });
});
