// A request's settings hold for a call from a cell as they do for a direct one.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { toolResults } from '../support/scripted-model.js';
import { cellCall, PIXEL, scriptedModel, until } from '../support/embedding.js';
import { loadMajor, MAJORS } from './majors.js';

const inputSchema = z.object({ to: z.string() });
const echo = { inputSchema, execute: ({ to }) => to };
const SHOW = `display({ mimeType: 'image/png', data: '${PIXEL}' });\n`;

describe.each(MAJORS)('settings of AI SDK $major', (version) => {
  const isNew = version.major === 7;
  let loaded;
  beforeAll(async () => void (loaded = await loadMajor(version)));

  async function setUp(options) {
    const { ai, createOpenAICompatible, createCodeMode } = loaded;
    const code = await createCodeMode(options);
    onTestFinished(() => code.dispose());
    /** Each of `cells` is the source of one step's cell, or its whole call. */
    async function ask(cells, settings = {}) {
      const server = await scriptedModel(cells.map((cell) => [typeof cell === 'string' ? cellCall(cell) : cell]));
      const model = createOpenAICompatible({ name: 'scripted', baseURL: server.baseURL })('main');
      const messages = [{ role: 'user', content: 'Go.' }];
      const result = ai.streamText(code.settings({ model, messages, stopWhen: ai.stepCountIs(5), ...settings }));
      const parts = [];
      for await (const part of result.fullStream) parts.push(part);
      const { requests } = server;
      const described = requests.map(({ tools }) => tools.at(-1).function.description);
      const said = (await result.responseMessages) ?? (await result.response).messages;
      return { parts, requests, described, said, results: requests.length > 0 ? toolResults(requests.at(-1)) : [] };
    }
    return { code, ask };
  }

  test('activeTools, once it names a tool of the REPL, decides which of them each step has', async () => {
    const { ask } = await setUp({ tools: { draft: echo, send: echo } });
    const lists = [['repl'], ['repl', 'draft'], ['repl'], undefined];
    const prepareStep = ({ stepNumber }) => ({ activeTools: lists[stepNumber] });
    const cells = lists.map(() => `'has ' + Object.keys(tools).sort()`);
    const { results, described } = await ask(cells, {
      [isNew ? 'prepareStep' : 'experimental_prepareStep']: prepareStep,
    });
    expect(results.map((text) => text.split('\n')[0].trim())).toEqual([
      'has draft,send',
      'has draft',
      'has',
      'has draft,send',
    ]);
    expect(described.slice(0, 4).map((text) => text.includes('send: '))).toEqual([true, false, false, true]);
  });

  test('callbacks surround each execution, and their failure changes nothing', async () => {
    const log = [];
    const execute = ({ to }) => (log.push('execute'), to === 'bad' ? Promise.reject(new Error('No')) : to);
    const send = { inputSchema, execute, onInputAvailable: ({ input }) => void log.push(`input ${input.to}`) };
    const { ask } = await setUp({ tools: { send } });
    const start = async ({ toolCall }) => {
      await setImmediate();
      log.push(`start ${toolCall.toolName}`);
      throw new Error('Ignored');
    };
    const end = (event) => log.push(isNew ? event.toolOutput.type : event.success ? 'tool-result' : 'tool-error');
    const hooks = { experimental_onToolCallStart: start, experimental_onToolCallFinish: end };
    await ask([`await send({ to: 'a' }); await send({ to: 'bad' })`], hooks);
    expect(log.join()).toBe(
      'start repl,input a,start send,execute,tool-result,input bad,start send,execute,tool-error,tool-result',
    );
  });

  test('an input is repaired once for its early and its real call', async () => {
    const execute = vi.fn(echo.execute);
    const { ask } = await setUp({ tools: { find: { inputSchema, execute } }, effects: { find: 'read' } });
    const repair = vi.fn(({ toolCall, error }) => {
      const { name } = JSON.parse(toolCall.input);
      return name && loaded.ai.InvalidToolInputError.isInstance(error)
        ? { ...toolCall, input: `{"to":"${name}"}` }
        : null;
    });
    const pause = () => until(() => execute.mock.calls.length > 0);
    const cells = [cellCall(`await find({ name: 'ann' });\n`, { pause }), 'await find({ to: 1 })'];
    const { results } = await ask(cells, { experimental_repairToolCall: repair });
    expect(results).toEqual(['ann', expect.stringContaining('Invalid input for find: to: ')]);
    expect([repair.mock.calls.length, execute.mock.calls.length]).toEqual([2, 1]);
  });

  test('with modelOutput, a cell gets what toModelOutput shows, and can display its images', async () => {
    const shown = (output) => ({ inputSchema, execute: () => 'secret', toModelOutput: () => output });
    const tools = {
      brief: shown({ type: 'json', value: { rows: 3 } }),
      failed: shown({ type: 'error-text', value: 'No such row' }),
      shot: shown({ type: 'content', value: [{ type: 'image-data', mediaType: 'image/png', data: PIXEL }] }),
    };
    expect((await (await setUp({ tools })).ask([`await brief({ to: 'a' })`])).results).toEqual(['secret']);
    const { ask } = await setUp({ tools, modelOutput: true });
    const source = `const input = { to: 'a' }; display((await shot(input))[0]);
      [(await brief(input)).rows, await failed(input).catch((error) => error.message)].join()`;
    const { results, requests, said, parts } = await ask([source, '1']);
    expect(results).toEqual([expect.stringMatching(/^3,No such row/), '1']);
    expect(parts.find(({ type }) => type === 'tool-result').output).toBe(results[0]);
    expect(said[1].content[0].output.value[1]).toMatchObject({ type: isNew ? 'file' : 'image-data' });
    const { messages } = requests.at(-1);
    expect(messages.map(({ role }) => role).join()).toBe('user,assistant,tool,user,assistant,tool');
    expect(messages[3].content[1].image_url.url).toBe(`data:image/png;base64,${PIXEL}`);
  });

  test('with images off, the model is told of an image and not sent it', async () => {
    const { requests, results } = await (await setUp({ images: false })).ask([SHOW]);
    expect([results[0].includes('not shown'), JSON.stringify(requests[1]).includes('image_url')]).toEqual([
      true,
      false,
    ]);
  });

  test('the images from before and after a suspension are shown once each', async () => {
    const { ask } = await setUp({ tools: { send: { ...echo, needsApproval: true } }, suspensions: new Map() });
    const { parts, said } = await ask([`${SHOW}await send({ to: 'a' });\n${SHOW}`]);
    const { approvalId } = parts.find(({ type }) => type === 'tool-approval-request');
    const answer = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: true }] };
    const { requests } = await ask([], { messages: [{ role: 'user', content: 'Go.' }, ...said, answer] });
    expect(requests[0].messages.at(-1).content.map(({ type }) => type)).toEqual(['text', 'image_url', 'image_url']);
  });

  test("a generator's values are preliminary results of the cell", async () => {
    async function* execute() {
      yield 'halfway';
      yield 'sent';
    }
    const { parts, results } = await (
      await setUp({ tools: { send: { inputSchema, execute } } })
    ).ask([`await send({ to: 'a' })`]);
    const early = parts.filter(({ preliminary }) => preliminary).map(({ output }) => output);
    expect([early, results]).toEqual([['send: halfway', 'send: sent', 'sent'], ['sent']]);
  });

  test('odd schemas and names leave the other tools alone, and tools can change', async () => {
    const tools = {
      dated: { inputSchema: z.object({ at: z.date() }), execute: ({ at }) => at.getTime() },
      unreadable: { inputSchema: { type: 'object' }, execute: () => 1 },
      dangling: { inputSchema: loaded.ai.jsonSchema({ $ref: '#/nowhere', pattern: '(' }), execute: () => 1 },
      'files.read/all': echo,
    };
    const { ask, code } = await setUp({ tools });
    await code.setTools({ dangling: null, send: { ...echo, needsApproval: true } });
    const source = `[await dated({ at: new Date(5) }), await tools['files.read/all']({ to: 'a' }), typeof tools.dangling,
      await unreadable({}).catch((error) => error.toolName), await send({ to: 'a' }).catch((error) => error.name)].join()`;
    expect((await ask([source])).results[0]).toMatch(/^5,a,undefined,unreadable,NotAllowedError/);
  });

  test('a tool that is removed while a cell runs still needs its approval there', async () => {
    let removing;
    const remove = { inputSchema, execute: () => ((removing = code.setTools({ send: null })), setImmediate()) };
    const { ask, code } = await setUp({ tools: { remove, send: { ...echo, needsApproval: true } } });
    const { results } = await ask([`await remove({ to: '' }); await send({ to: 'a' })`]);
    await removing;
    expect([results[0], Object.keys(code.repl.tools)]).toEqual([
      expect.stringContaining('NotAllowedError'),
      ['remove'],
    ]);
  });

  test.runIf(isNew)('a bash cell gives its flags to a tool, whose input is refined', async () => {
    const { ask } = await setUp({ language: 'bash', tools: { send: echo } });
    const experimental_refineToolInput = { send: ({ to }) => ({ to: `${to}!` }) };
    expect((await ask(['send --to ann'], { experimental_refineToolInput })).results).toEqual(['ann!']);
  });

  test('effectOf lets the reads of one tool start early', async () => {
    const log = [];
    const effects = { http: { effectOf: ({ to }) => (to === 'GET' ? 'read' : 'write') } };
    const { ask } = await setUp({ tools: { http: { inputSchema, execute: ({ to }) => log.push(to) } }, effects });
    const pause = () => until(() => log.length > 0).then(() => log.push('streamed'));
    await ask([cellCall(`await http({ to: 'GET' });\nawait http({ to: 'PUT' });\n`, { pause })]);
    expect(log).toEqual(['GET', 'streamed', 'PUT']);
  });

  test("an aborted request's writes are told with the next result", async () => {
    const controller = new AbortController();
    const stop = { inputSchema, execute: (_, { abortSignal }) => (controller.abort(), abortSignal.throwIfAborted()) };
    const { ask } = await setUp({ tools: { send: echo, stop } });
    await ask([`await send({ to: 'ann' }); await stop({ to: '' })`], { abortSignal: controller.signal }).catch(
      () => {},
    );
    expect((await ask(['1'])).results[0]).toMatch(/aborted.*send\(.*ann/s);
  });

  test.runIf(isNew)('input is refined before approval, and timeouts, concurrency and callers hold', async () => {
    let [running, most] = [0, 0];
    async function execute({ to }, { abortSignal }) {
      most = Math.max(most, ++running);
      await once(abortSignal, 'abort');
      running--;
      return `${to} ${abortSignal.reason.name}`;
    }
    const { ask } = await setUp({ tools: { send: { inputSchema, execute }, other: echo } });
    const source = `const all = ['A', 'B', 'C', 'D'].map((to) => send({ to }).catch((error) => error.message));
      [...(await Promise.all(all)), typeof tools.other].join()`;
    const { results } = await ask([source], {
      experimental_refineToolInput: { send: ({ to }) => ({ to: to.toLowerCase() }) },
      toolApproval: { send: ({ to }) => (to === 'd' ? { type: 'denied', reason: 'Not staff' } : undefined) },
      timeout: { tools: { sendMs: 5 } },
      toolCallConcurrency: 1,
      experimental_toolCallers: { send: ['repl'], other: ['another'] },
    });
    expect(results[0]).toMatch(/^a TimeoutError,b TimeoutError,c TimeoutError,.*Not staff,undefined/);
    expect(most).toBe(1);
  });

  test.runIf(isNew)('a description follows its context, and a direct tool keeps its hidden fields', async () => {
    const { ask, code } = await setUp({
      tools: { send: { ...echo, description: ({ context }) => `Mails ${context.team}.` } },
    });
    const prepareStep = ({ stepNumber }) => ({ toolsContext: { send: { team: `team ${stepNumber}` } } });
    const { described } = await ask(['1'], { prepareStep });
    expect(described.map((text) => /Mails (.*)\./.exec(text)[1])).toEqual(['team 0', 'team 1']);
    const caller = loaded.ai.experimental_toolCaller(echo, { type: 'provider', prepareProviderOptions: Object });
    expect(code.settings({ tools: { caller } }).tools.caller.experimental_toolCaller.type).toBe('provider');
  });
});
