import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { cellCall, scriptedModel } from '../support/embedding.js';
import { toolResults } from '../support/scripted-model.js';
import { loadMajor, MAJORS } from './majors.js';

describe.each(MAJORS)('approvals through AI SDK $major', (version) => {
  let loaded;
  beforeAll(async () => void (loaded = await loadMajor(version)));

  /** A conversation whose every request is served by a new code mode, as by another process. */
  function converse(mode = {}, settings = {}) {
    const { ai, createOpenAICompatible, createCodeMode } = loaded;
    const log = [];
    const logged = (name, more = {}) => ({
      inputSchema: z.object({ to: z.string() }),
      execute: ({ to }) => (log.push(`${name} ${to}`), `${name} ${to}`),
      ...more,
    });
    const tools = { draft: logged('draft'), send: logged('send', { needsApproval: true }) };
    const suspensions = new Map();
    const messages = [{ role: 'user', content: 'Go.' }];

    async function request(replies = [], method = 'streamText') {
      const code = await createCodeMode({ tools, suspensions, ...mode });
      onTestFinished(() => code.dispose());
      const server = await scriptedModel(replies);
      const model = createOpenAICompatible({ name: 'scripted', baseURL: server.baseURL })('main');
      const given = { model, messages: [...messages], stopWhen: ai.stepCountIs(1), ...settings };
      const result = await ai[method](code.settings(given));
      const questions = (await result.content).filter(({ type }) => type === 'tool-approval-request');
      messages.push(...((await result.responseMessages) ?? (await result.response).messages));
      const answer = (...answers) => {
        const content = questions.map(({ approvalId }, i) => ({
          type: 'tool-approval-response',
          approvalId,
          approved: answers[i],
        }));
        messages.push({ role: 'tool', content });
      };
      const asked = questions.map(({ toolCall: { input } }) => `${input.tool} ${input.input.to}`);
      return { asked, answer, code, requests: server.requests, text: await result.text };
    }
    return { request, log, messages, suspensions };
  }

  test('a cell waits for the SDK to ask, twice, and the model sees one call with one result', async () => {
    const { request, log, suspensions } = converse();
    const source = `console.log(await draft({ to: 'ann' }));
      const all = await Promise.allSettled([send({ to: 'ann' }), send({ to: 'bob' })]);
      console.log(all.map(({ value, reason }) => value ?? reason.name).join());
      await send({ to: 'cy' })`;
    const first = await request([[cellCall(source)]]);
    expect([first.asked, log]).toEqual([['send ann', 'send bob'], ['draft ann']]);
    first.answer(true, false);

    const second = await request([], 'generateText');
    expect([second.asked, second.requests]).toEqual([['send cy'], []]);
    second.answer(true);

    const { requests, text, code } = await request();
    expect([text, log, suspensions.size]).toEqual(['Done.', ['draft ann', 'send ann', 'send cy'], 0]);
    expect(toolResults(requests[0])).toEqual(['draft ann\nsend ann,NotAllowedError\nsend cy']);
    expect(requests[0].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
    expect(JSON.stringify([first.requests, requests])).not.toMatch(/repl_approval|repl_resume/);
    expect((await code.repl.run('all.length')).value).toBe(2);
  });

  test('a request that is sent twice resumes the cell once', async () => {
    const { request, log, messages } = converse();
    (await request([[cellCall(`await send({ to: 'ann' })`)]])).answer(true);
    const { length } = messages;
    await request();
    messages.length = length;
    expect([toolResults((await request()).requests[0]), log]).toEqual([
      [expect.stringContaining('resumed already')],
      ['send ann'],
    ]);
  });

  test('a later cell of the message is not run, and the next message can suspend one again', async () => {
    const { request, log } = converse({}, { stopWhen: loaded.ai.stepCountIs(5) });
    const calls = [cellCall(`await send({ to: 'ann' })`), cellCall(`await draft({ to: 'bob' })`)];
    (await request([calls])).answer(true);
    const second = await request([[cellCall(`await send({ to: 'cy' })`)]]);
    second.answer(true);
    const results = toolResults((await request()).requests[0]);
    expect(results).toEqual(['send ann', expect.stringContaining('was not run'), 'send cy']);
    expect(log).toEqual(['send ann', 'send cy']);
  });

  test('approve may answer in place, or hand the call over', async () => {
    const approve = vi.fn(({ input }) => input.to === 'ann' || 'suspend');
    const { request, log } = converse({ approve });
    const { asked, answer } = await request([[cellCall(`await send({ to: 'ann' }); await send({ to: 'bob' })`)]]);
    answer(true);
    await request();
    expect([asked, log, approve.mock.calls.length]).toEqual([['send bob'], ['send ann', 'send bob'], 2]);
  });

  test.runIf(version.major === 7)('a toolApproval function cannot let the question pass unasked', async () => {
    const toolApproval = ({ toolCall }) => (toolCall.toolName === 'draft' ? 'user-approval' : undefined);
    const { request, log } = converse({}, { toolApproval });
    const { asked, answer } = await request([[cellCall(`await draft({ to: 'ann' })`)]]);
    expect([asked, log]).toEqual([['draft ann'], []]);
    answer(true);
    expect(toolResults((await request()).requests[0])).toEqual(['draft ann']);
  });

  test('a wrong store, or settings with no stopWhen, are refused', async () => {
    await expect(loaded.createCodeMode({ suspensions: {} })).rejects.toThrow(/suspensions must be a store/);
    await expect(converse({}, { stopWhen: undefined }).request()).rejects.toThrow(/need stopWhen/);
  });
});
