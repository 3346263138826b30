import { expect, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { languageNamed } from '../../src/languages/index.js';
import { createSearchTool } from '../../src/repl/tool-search.js';
import { catalogue } from './catalogue.js';

const execute = () => {};
const tools = {
  ...catalogue(),
  mergePullRequest: tool({ execute }),
  'maps.route': tool({ execute, inputSchema: { type: 'object', properties: { destination: { type: 'string' } } } }),
};
const searchTool = createSearchTool(tools, languageNamed('javascript'));
const search = (query) => searchTool.execute(query, undefined);
const declared = (text) => Array.from(text.matchAll(/^ {2}"?([\w.]+)"?: \(/gm), ([, name]) => name);

test.each([
  ['delete a webhook', 'delete_webhook'],
  ['list invoices', 'list_invoice'],
  ['exprt dashbord', 'export_dashboard'],
  ['pull request', 'mergePullRequest'],
  ['destination', 'maps.route'],
])('"%s" finds %s first', async (query, name) => {
  expect(declared(await search(query))[0]).toBe(name);
});

test('names come first, five matches are declared, and the next are named', async () => {
  const text = await search('share_card, get_note');
  expect(declared(text)).toEqual(['share_card', 'get_note', ...Array(3).fill(expect.any(String))]);
  expect(/Other matches: (.*)/.exec(text)[1].split(', ')).toHaveLength(20);
});

test('an empty text gives every name, and a miss says what to try', async () => {
  expect((await search(' ')).split(', ')).toHaveLength(502);
  expect(await search('xylophone')).toMatch(/^No tool matches/);
});

test.each([
  [{ toolSearch: true, tools: { searchTools: tool({ execute }) } }, 'No tool can be named searchTools'],
  [{ toolSearch: ['read'] }, 'toolSearch must be a boolean or an object'],
  [{ toolSearch: { declare: 'read' } }, 'toolSearch.declare must be an array of strings'],
])('refuses wrong options, case %#', async (options, message) => {
  await expect(createRepl(options)).rejects.toThrow(message);
});
