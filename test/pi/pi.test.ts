import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { EXTENSION, PI_RUNS_HERE, runPi } from '../../examples/support/run-pi.js';
import { toolResults } from '../support/scripted-model.js';
import { cellCall, fromRoot, PIXEL, scratchFolder, scriptedModel, until } from '../support/embedding.js';

const FILES = { 'a.txt': 'alpha', 'b.txt': 'beta', 'c.txt': 'gamma' };
const EARLY = '--repl-early-reads';

/** The sub-model answers in capitals. `extension` is the source of a second extension. */
function setUp({ extension = '', main = EXTENSION } = {}) {
  const cwd = scratchFolder({ ...FILES, 'other.js': `export default (pi) => { ${extension} };` });
  const prompts = [];
  async function run(replies, ...flags) {
    const model = await scriptedModel(replies, ({ messages }) => {
      prompts.push(messages.at(-1).content);
      return prompts.at(-1) === 'cut' ? ['CU', cellCall('', { ending: 'length' })] : [prompts.at(-1).toUpperCase()];
    });
    const args = ['-e', main, '-e', join(cwd, 'other.js'), '--repl-model', 'scripted/small', ...flags];
    const events = await runPi({ url: model.baseURL, cwd, prompt: 'Go.', args });
    const ended = events.filter(({ type }) => type === 'tool_execution_end');
    const requests = model.requests.filter((request) => request.model === 'main');
    return {
      requests,
      updates: events.filter(({ type, toolName }) => type === 'tool_execution_update' && toolName === 'repl'),
      results: toolResults(requests.at(-1)),
      cells: ended.filter(({ toolName }) => toolName === 'repl').map(({ result }) => result),
      nested: ended.filter(({ parentToolCallId }) => parentToolCallId).map(({ toolName }) => toolName),
    };
  }
  const asked = (prompt) => () => until(() => prompts.includes(prompt));
  return { run, prompts, asked, saved: (name) => readFileSync(join(cwd, name), 'utf8') };
}

const descriptionOf = ({ tools }) => tools.find((tool) => tool.function.name === 'repl').function.description;

describe.runIf(PI_RUNS_HERE)('the pi CLI', () => {
  test('reads files and asks about each while the cell streams, then edits one', async () => {
    const { run, prompts, saved } = setUp();
    const source = `const answers = [];
      for (const path of ['a.txt', 'b.txt', 'c.txt']) answers.push(await llm(await read({ path })));
      await edit({ path: 'b.txt', edits: [{ oldText: 'beta', newText: answers.join() }] });`;
    const pause = async () => {
      await until(() => prompts.length === 3);
      expect(saved('b.txt')).toBe('beta');
    };
    const { cells, nested, requests, results } = await run(
      [[cellCall(source, { pause })], [cellCall('answers.length')]],
      EARLY,
    );
    expect(saved('b.txt')).toBe('ALPHA,BETA,GAMMA');
    expect(prompts.sort()).toEqual(['alpha', 'beta', 'gamma']);
    expect(nested).toEqual(['read', 'read', 'read', 'edit']);
    expect(cells[0]).toMatchObject({ details: { stats: { claimed: 6 } }, usage: { input: 30, output: 15 } });
    expect(results[1]).toBe('3');
    expect(new Set(requests.map(descriptionOf)).size).toBe(1);
    expect(descriptionOf(requests[0])).toMatch(/bash: [^]*edit: [^]*llm: [^]*read: /);
  });

  test('without the opt-in, the sub-model starts early and reads do not', async () => {
    const { run, asked, prompts } = setUp();
    const source = `const a = await llm(await read({ path: 'a.txt' }));\nconst b = await llm('plain');\na + b`;
    const pause = () => asked('plain')().then(() => sleep(200));
    const { results, nested } = await run([[cellCall(source, { pause })]]);
    expect(results).toEqual(['ALPHAPLAIN']);
    expect(prompts).toEqual(['plain', 'alpha']);
    expect(nested).toEqual(['read']);
  });

  test.each([[[]], [[EARLY]]])('permission hooks decide what the cell gets, with flags %j', async (flags) => {
    const { run, saved, asked } = setUp({
      extension: `
        pi.on('tool_call', ({ toolName, input }) =>
          toolName === 'write' || input.path === 'a.txt' ? { block: true, reason: 'Not allowed' } : undefined);
        pi.on('tool_result', ({ input }) =>
          input.path === 'b.txt' ? { content: [{ type: 'text', text: 'redacted' }] } : undefined);`,
    });
    const source = `const out = [];
      for (const path of ['a.txt', 'b.txt', 'c.txt']) out.push(await read({ path }).catch((error) => error.message));
      await llm(await read({ path: 'c.txt' }));
      out.push(await write({ path: 'c.txt', content: '' }).catch((error) => error.message));
      out.join()`;
    const { results, nested } = await run(
      [[cellCall(source, { pause: flags.length ? asked('gamma') : undefined })]],
      ...flags,
    );
    expect(results).toEqual(['Not allowed,redacted,gamma,Not allowed']);
    expect(nested).toEqual(['read', 'read', 'read', 'read', 'write']);
    expect(saved('c.txt')).toBe('gamma');
  });

  test("an edit by pi's own tool earlier in the message leaves no stale read", async () => {
    const source = `import { tool } from ${JSON.stringify(fromRoot('dist/src/index.js'))};
      import { replExtension } from ${JSON.stringify(EXTENSION)};
      import { readFileSync } from 'node:fs';
      const peek = tool({ effect: 'read', execute: (path) => readFileSync(path, 'utf8') });
      export default replExtension({ earlyReads: true, tools: { peek } });`;
    const { run, asked } = setUp({ main: join(scratchFolder({ 'main.js': source }), 'main.js') });
    const reply = [
      { tool: 'bash', input: { command: 'sleep 0.2; printf new > a.txt' } },
      cellCall(`await llm(await peek('a.txt') + await read({ path: 'a.txt' }));\n`, { pause: asked('alphaalpha') }),
    ];
    expect((await run([reply])).results[1]).toBe('NEWNEW');
  });

  test("Python cells call pi's tools and the sub-model", async () => {
    const source = `import { replExtension } from ${JSON.stringify(EXTENSION)};
      export default replExtension({ language: 'python', earlyReads: true });`;
    const { run, asked } = setUp({ main: join(scratchFolder({ 'main.js': source }), 'main.js') });
    const cell = cellCall('print([llm(read(path)) for path in ["a.txt", "b.txt"]])\n', { pause: asked('beta') });
    const { results, requests } = await run([[cell]]);
    expect(results).toEqual(["['ALPHA', 'BETA']"]);
    expect(descriptionOf(requests[0])).toContain('def llm(input: str, /) -> str');
  });

  test('a call whose stream fails runs nothing, and a failed cell is reported', async () => {
    const { run, asked, saved } = setUp();
    const cut = cellCall(`await llm('early');\nawait write({ path: 'a.txt', content: '' });\n`, {
      pause: asked('early'),
      ending: 'error',
    });
    const { results } = await run([[cut], [cellCall('null.x')]]);
    expect(results.at(-1)).toContain('TypeError');
    expect(saved('a.txt')).toBe('alpha');
  });

  test('a tool gets the input, and has the say, that it would in a direct call', async () => {
    const { run } = setUp({
      extension: `
        const parameters = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
        const text = (text) => ({ content: [{ type: 'text', text }], details: {} });
        const add = (name, more) => pi.registerTool({ name, label: name, description: name, parameters, ...more });
        add('odd', { parameters: { type: 'object', properties: { a: { $ref: '#/nowhere' } } }, execute: () => text('') });
        add('count-up', {
          prepareArguments: ({ old, ...rest }) => ({ n: old, ...rest }),
          async execute(id, { n }, signal, onUpdate) {
            onUpdate(text('halfway'));
            return text(JSON.stringify(n));
          },
        });
        add('submit', { execute: async () => ({ ...text('submitted'), terminate: true }) });`,
    });
    const source = `const up = tools['count-up'];\n[await up({ old: 1 }), await up({ n: '2' })].join()`;
    const { results, requests, updates } = await run([[cellCall(source)], [cellCall('await submit({ n: 1 })')]]);
    expect([results, requests.length]).toEqual([['1,2'], 2]);
    expect(updates[0].partialResult.content).toEqual([{ type: 'text', text: 'count-up: halfway' }]);
  });

  test("a cell displays a tool's image, and the sub-model's thinking and cut replies are kept from it", async () => {
    const { run } = setUp({
      extension: `pi.registerTool({ name: 'shot', label: 'shot', description: 'shot', parameters: { type: 'object' },
        execute: async () => ({ content: [{ type: 'image', mimeType: 'image/png', data: '${PIXEL}' }], details: {} }) });`,
    });
    const source = `display((await shot({}))[0]);\n[await llm('[think]no[/think]yes'), await llm('cut').catch(String)].join()`;
    const { cells } = await run([[cellCall(source)]]);
    expect(cells[0].content).toEqual([
      { type: 'text', text: expect.stringMatching(/^YES,.*cut short/) },
      { type: 'image', mimeType: 'image/png', data: PIXEL },
    ]);
  });

  test("with toolSearch, a bash cell finds pi's tools, and the model is told of the host's variables", async () => {
    const source = `import { replExtension } from ${JSON.stringify(EXTENSION)};
      export default replExtension({ language: 'bash', toolSearch: true, variables: { favourite: 'a.txt' } });`;
    const { run } = setUp({ main: join(scratchFolder({ 'main.js': source }), 'main.js') });
    const { results, requests } = await run([[cellCall('searchTools edit; llm "$favourite"')]]);
    expect(results[0]).toMatch(/oldText.*A\.TXT/s);
    expect(descriptionOf(requests[0])).toContain('`favourite`');
    expect(descriptionOf(requests[0])).not.toContain('oldText');
  });

  test("variables survive a change of pi's tools", async () => {
    const { run } = setUp({ extension: `pi.on('turn_end', () => pi.setActiveTools(['repl', 'ls']));` });
    const { results, requests } = await run([
      [cellCall('const kept = 7')],
      [cellCall('[kept, typeof tools.bash, (await ls({})).includes("a.txt")].join()')],
    ]);
    expect(results[1]).toBe('7,undefined,true');
    expect(descriptionOf(requests[1])).not.toContain('bash: ');
  });
});
