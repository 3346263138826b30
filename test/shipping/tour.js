// A program that uses every part of the package that needs a file, a process or a thread. The tests and the install
// check run it as it is, bundled and under Bun. It has no top-level await, which a CommonJS bundle cannot hold.
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createRepl, tool } from 'sptc';
import { ask } from 'sptc/agent';
import * as providers from 'sptc/providers';
import { codingTools } from 'sptc/tools';
import { readTrace, recordTrace, renderTracePage } from 'sptc/trace';

const CELLS = {
  javascript: ['const got = await echo(given);\n', 'given.text = got.text + "!"; got'],
  python: ['got = echo(given)\n', 'from marks import MARK\ngiven["text"] = got["text"] + MARK\ngot'],
};

const given = { text: 'é\u{1F600}', big: 2n ** 70n, bytes: new Uint8Array([0, 255]), set: new Set([1]), nan: NaN };

async function runCells(language, trace, folder) {
  const user = new AsyncLocalStorage();
  let launch;
  const launched = new Promise((resolve) => (launch = resolve));
  const echo = tool({ effect: 'pure', execute: (value) => (launch(user.getStore()), value) });
  const packages = language === 'python' ? [folder] : [];
  const repl = await createRepl({ language, tools: { echo }, variables: { given }, trace, packages });

  const [first, rest] = CELLS[language];
  const cell = user.run('alice', () => repl.cell());
  cell.write(first);
  assert.equal(await launched, 'alice');
  cell.write(rest);
  const { value, error, stats } = await cell.run();
  assert.deepEqual({ value, error, claimed: stats.claimed }, { value: given, error: undefined, claimed: 1 });

  // This one is never disposed, and must not keep the program from ending.
  const resumed = await createRepl({ language, snapshot: await repl.snapshot() });
  assert.equal((await resumed.get('given')).text, `${given.text}!`);
  await repl.dispose();
}

async function approve(language) {
  const tools = { echo: tool({ execute: (value) => value }) };
  const first = await createRepl({ language, tools, variables: { given }, authorize: () => 'suspend' });
  const { suspended } = await first.run(CELLS[language][0]);
  const second = await createRepl({ language, tools, snapshot: suspended });
  assert.equal((await second.resume()).error, undefined);
  assert.deepEqual(await second.get('got'), given);
  await Promise.all([first.dispose(), second.dispose()]);
}

/** A shell has only text, so it has a tour of its own. */
async function runBash() {
  const tools = { shout: tool({ effect: 'pure', execute: ({ text }) => ({ text: text.toUpperCase() }) }) };
  const repl = await createRepl({ language: 'bash', tools, variables: { text: given.text } });
  assert.equal((await repl.run('shout --text "$text" | jq -r .text')).output, `${given.text.toUpperCase()}\n`);
  await repl.dispose();
}

async function search(root) {
  writeFileSync(join(root, 'notes.txt'), 'a needle');
  const repl = await createRepl({ tools: codingTools({ root }) });
  const { value, error } = await repl.run('await grep({ pattern: "needle", glob: "*.txt" })');
  assert.deepEqual(error ?? value, [{ path: 'notes.txt', line: 1, text: 'a needle' }]);
  await repl.dispose();
}

async function tour(folder, languages) {
  const file = join(folder, 'run.jsonl');
  writeFileSync(join(folder, 'marks.py'), 'MARK = "!"');
  const trace = recordTrace(file);
  const typed = languages.filter((language) => language !== 'bash');
  for (const language of typed) await runCells(language, trace, folder);
  for (const language of typed) await approve(language);
  if (languages.includes('bash')) await runBash();
  trace.close();
  assert.match(renderTracePage([await readTrace(file)]), /"tool":"echo"/);
  await search(folder);
  await assert.rejects(ask('', {}), /The question must be/);
  assert.notDeepEqual(Object.keys(providers), []);
  console.log(`${languages.join(' and ')} work`);
}

const folder = mkdtempSync(join(tmpdir(), 'sptc-tour-'));
void tour(folder, process.argv.slice(2)).finally(() => rmSync(folder, { recursive: true }));
