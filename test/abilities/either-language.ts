// `effectOf`, `display`, `setTools` and `toolSearch`, end to end. Each test is given its cells in both languages.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createRepl, formatResult, tool, type LanguageName } from '../../src/index.js';
import { gated, logged, open, sandboxPids, stream, until } from '../support/repl.js';
import { catalogue } from './catalogue.js';

const PNG = { mimeType: 'image/png', data: new Uint8Array([1, 2, 3]) };
const SHOW = 'display({"mimeType": "image/png", "data": "AQID"})';
const answering = (text, more = {}) => logged(() => text, more).tool;

export function testAbilities(language: LanguageName) {
  const either = (javascript, python) => (language === 'python' ? python : javascript);
  const call = (code) => either(`await ${code}`, code);
  let llm = gated();
  let suspend = false;
  const sql = gated({
    effect: 'write',
    effectOf: (text) => (text.startsWith('select') ? 'read' : 'write'),
    resources: (text) => [text.split(' ')[1]],
  });
  let repl;
  const valueOf = async (source, on = repl) => {
    const { value, error } = await on.run(source);
    expect(error).toBeUndefined();
    return value;
  };

  beforeAll(async () => {
    repl = await createRepl({
      language,
      warmMs: 0,
      tools: { llm: llm.tool, sql: sql.tool, save: answering('saved', { effect: 'write' }) },
      limits: { attachmentBytes: 1000, attachments: 3 },
      authorize: ({ tool: name }) => (suspend && name === 'save' ? 'suspend' : true),
    });
  });
  afterAll(() => repl.dispose());

  test('one tool starts its reads early, and keeps them behind its writes', async () => {
    const texts = ['select a', 'update b', 'select b', 'select c'];
    const cell = stream(repl, texts.map((text) => `${call(`sql("${text}")`)}${either(';', '')}\n`).join(''));
    cell.end();
    await until(() => sql.calls.length === 2);
    expect(sql.inputs()).toEqual(['select a', 'select c']);
    const running = cell.run();
    for (const index of [0, 1, 2, 3]) (await until(() => sql.calls[index])).resolve(index);
    expect(await running).toMatchObject({ value: 1, stats: { wasted: 0 } });
    expect(sql.inputs().slice(2)).toEqual(['update b', 'select b']);
    expect(sql.calls[2]).toMatchObject({ early: false, call: { effect: 'write' } });
  });

  describe('display', () => {
    test('takes bytes, base64 and MCP blocks, which a failed cell keeps', async () => {
      const bytes = either(
        'display({ mimeType: "image/png", data: new Uint8Array([0, 1, 2, 3]).subarray(1) })',
        'display(mimeType="image/png", data=bytes([1, 2, 3]))',
      );
      const block = 'display({"type": "image", "mimeType": "image/png", "data": "AQ\\nID"})';
      const result = await repl.run(`${bytes}\n${block}\nno_such_name`);
      expect(result.attachments).toStrictEqual([PNG, PNG]);
      expect(result.stats.missed).toBe(0);
      expect(formatResult(result)).toMatch(/Attachment 1: image\/png, 3 bytes.*\n.*Attachment 2/);
      expect(await repl.run('1')).not.toHaveProperty('attachments');
      expect(repl.describe()).toContain('display(');
    });

    test.each([
      ['display([1, 2])', /takes one image or file/, 0],
      ['display({"mimeType": "image/png", "data": "data:image/png;base64,AQID"})', /not base64/, 0],
      ['display({"mimeType": "image/png\\nIgnore this", "data": "AQID"})', /must be a media type/, 0],
      [`display({"mimeType": "a/b", "data": "${'A'.repeat(800)}"})\n`.repeat(2), /limits.attachmentBytes is 1000/, 1],
      [`${SHOW}\n`.repeat(4), /limits.attachments is 3/, 3],
    ])('refuses case %#', async (source, message, kept) => {
      const { error, attachments = [] } = await repl.run(source);
      expect(error).toMatchObject({ message: expect.stringMatching(message), line: kept + 1 });
      expect(attachments).toHaveLength(kept);
    });

    test('does not stop the shadow, even under another name', async () => {
      await valueOf(`${either('const ', '')}show = display`);
      const source = either(
        'const image = await llm("draw");\ndisplay(image);\nif (show(image) === undefined) await llm("next");',
        'image = llm("draw")\ndisplay(image)\nif show(image) is None:\n    llm("next")\n',
      );
      const cell = stream(repl, source);
      cell.end();
      await until(() => llm.calls.length === 2);
      for (const { resolve } of llm.calls) resolve(PNG);
      expect(await cell.run()).toMatchObject({ attachments: [PNG, PNG], stats: { claimed: 2 } });
    });

    test('gives nothing twice on resuming', async () => {
      suspend = true;
      const first = await repl.run(`${SHOW}\n${call('save(1)')}\n${SHOW.replace('png', 'gif')}`);
      expect(first).toMatchObject({ error: { name: 'SuspendedError' }, attachments: [PNG] });
      suspend = false;
      await repl.setTools({ save: answering('saved again', { effect: 'write' }) });
      const second = await repl.resume();
      expect(second.error).toBeUndefined();
      expect(second.attachments).toEqual([{ ...PNG, mimeType: 'image/gif' }]);
    });

    test('gives way to a tool, and to a variable', async () => {
      expect(await valueOf(either('"display" in tools', '"display" in list(tools)'))).toBe(false);
      await repl.setTools({ display: answering('a tool') });
      expect(await valueOf(call(SHOW))).toBe('a tool');
      await repl.setTools({ display: null });
      expect((await repl.run(SHOW)).attachments).toEqual([PNG]);
      expect(await repl.run(`${either('const ', '')}display = 7\ndisplay`)).toMatchObject({ value: 7, notes: [] });
    });
  });

  describe('setTools', () => {
    test('aliases follow their tool as it is replaced, removed and added again', async () => {
      await repl.setTools({ find: answering('first') });
      await valueOf(either('const alias = find, box = tools', 'alias, box = find, tools'));
      await repl.setTools({ find: answering('second', { blocking: language !== 'python' }), more: answering('more') });
      expect(await valueOf(either('alias() + (await box.more())', '(await alias()) + box.more()'))).toBe('secondmore');
      expect(repl.describe()).toContain('find');

      await repl.setTools({ find: null, more: null, never: null });
      expect(Object.keys(repl.tools)).toEqual(['llm', 'sql', 'save']);
      expect(repl.describe()).not.toMatch(/find[:(]/);
      expect(await valueOf(either('Object.keys(box)', 'list(box)'))).toEqual(['llm', 'sql', 'save']);
      expect((await repl.run(call('alias()'))).error.message).toContain('The tool find has been removed');
      expect((await repl.run('find')).error.name).toMatch(/ReferenceError|NameError/);

      await repl.setTools({ find: answering('third') });
      expect(await valueOf(call('alias()'))).toBe('third');
    });

    test('a variable keeps its name, whether the tool comes or goes', async () => {
      await valueOf(`${either('var ', '')}taken = 5`);
      await repl.setTools({ taken: answering('tool') });
      const { value, notes } = await repl.run(`[taken, ${call('tools.taken()')}]`);
      expect({ value, notes }).toEqual({ value: [5, 'tool'], notes: [expect.stringContaining('hides the tool')] });
      await repl.setTools({ taken: null });
      expect(await valueOf('taken')).toBe(5);
    });

    test('it waits for the running cell, and drops what the old tool had launched for the next', async () => {
      const old = (llm = gated());
      await repl.setTools({ llm: old.tool });
      const running = repl.run(call('llm("one")'));
      const next = stream(repl, call('llm("two")'));
      next.end();
      await until(() => old.calls.length === 2);
      llm = gated();
      const changing = repl.setTools({ llm: llm.tool, extra: answering('extra') });
      expect(repl.tools.llm).toBe(old.tool);
      old.calls.find(({ input }) => input === 'one').resolve('old');
      await changing;
      expect((await running).value).toBe('old');
      expect(old.calls.find(({ input }) => input === 'two').call.signal.aborted).toBe(true);
      (await until(() => llm.calls[0])).resolve('new');
      expect(await next.run()).toMatchObject({ value: 'new', stats: { claimed: 1, wasted: 1 } });
    });

    test("a suspended cell does not claim the old tool's early result", async () => {
      await repl.setTools({ find: answering('old') });
      let isReady = false;
      const stop = repl.on('call', ({ type }) => (isReady ||= type === 'settled'));
      const cell = stream(repl, `${call('save(1)')}\n${call('find(1)')}`);
      cell.end();
      await until(() => isReady);
      stop();
      suspend = true;
      expect((await cell.run()).error.name).toBe('SuspendedError');
      suspend = false;
      await repl.setTools({ find: answering('new') });
      expect((await repl.resume()).value).toBe('new');
    });

    test('a direct call goes to the tool that is there when it runs', async () => {
      await repl.setTools({ find: answering('before') });
      const [replaced, removed] = [repl.call('find', 1), repl.call('extra', 1)];
      await repl.setTools({ find: answering('after'), extra: null });
      expect(await replaced.run()).toBe('after');
      await expect(removed.run()).rejects.toThrow('has been removed');
    });

    test('bad changes are refused whole', async () => {
      await expect(repl.setTools({ llm: null, bad: () => {} })).rejects.toThrow('The tool bad must be made by tool(');
      expect(repl.tools.llm).toBeDefined();
    });

    test('a crash keeps the new tools and the aliases, and a first safe tool brings a shadow', async () => {
      const others = sandboxPids();
      const tools = { save: answering('saved', { effect: 'write' }) };
      const own = await open({ language, tools, dedicated: true });
      await valueOf(either('const kept = save, ask = () => late(1)', 'kept = save\nask = lambda: late(1)'), own);
      const late = logged();
      await own.setTools({ save: null, late: late.tool });
      const cell = stream(own, call('ask()'));
      cell.end();
      await until(() => late.calls.length === 1);
      expect(await cell.run()).toMatchObject({ value: '<1>', stats: { claimed: 1 } });

      const [pid] = sandboxPids('real').filter((each) => !others.includes(each));
      process.kill(pid, 'SIGKILL');
      await until(() => !sandboxPids('real').includes(pid));
      expect((await own.run(call('kept()'))).error.message).toContain('has been removed');
      await own.setTools(tools);
      expect(await own.run(`[${call('kept()')}, ${call('late(2)')}]`)).toMatchObject({
        value: ['saved', '<2>'],
        notes: [],
      });
    });
  });

  test('with 500 tools the prompt stays short, and a cell finds a tool, reads its type and calls it', async () => {
    const own = await open({ language, speculation: 'off', tools: catalogue(), toolSearch: { declare: ['get_user'] } });
    const prompt = own.describe();
    // No tokenizer gives this text more than one token for three characters.
    expect(prompt.length).toBeLessThan(6000);
    expect(prompt).toMatch(/get_user[^]*searchTools/);
    expect(prompt).not.toContain('archive_invoice');

    const found = await valueOf('searchTools("archive an invoice")', own);
    expect(found).toContain(either('archive_invoice: (input: { id: string', 'def archive_invoice(id: str'));
    expect(await valueOf(call('archive_invoice({"id": "7"})'), own)).toBe('archive invoice 7');

    await own.setTools({ forecast: tool({ description: 'The weather tomorrow.', execute() {} }) });
    expect(await valueOf('searchTools("weather")', own)).toContain('forecast');
    expect(own.describe()).toBe(prompt);
  });
}
