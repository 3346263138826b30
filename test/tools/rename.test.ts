// The cells here are scripted. The one that recovers is built from the failed cell's text, and from nothing else.
import { cpSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRepl, formatResult } from '../../src/index.js';
import { codingTools } from '../../src/tools/index.js';
import { fromRoot, scratchFolder } from '../support/embedding.js';

/** The new name holds the old one, so a file that is renamed twice is damaged. */
const [OLD, NEW] = ['checkOptions', 'checkOptionsOf'];

function sourcesIn(root) {
  const paths = readdirSync(root, { recursive: true }).filter((path) => statSync(join(root, path)).isFile());
  return new Map(paths.map((path) => [path, readFileSync(join(root, path), 'utf8')]));
}

test("a rename across this project's source fails halfway, and is finished from the result's text", async () => {
  const root = scratchFolder();
  cpSync(fromRoot('src'), join(root, 'src'), { recursive: true });
  const before = sourcesIn(root);
  const users = [...before.keys()].filter((path) => before.get(path).includes(OLD)).sort();
  const half = Math.floor(users.length / 2);
  expect(half).toBeGreaterThan(3);

  await using repl = await createRepl({ tools: codingTools({ root }) });
  const shown = async (source) => formatResult(await repl.run(source));
  await shown(`const paths = [...new Set((await grep({ pattern: '${OLD}', glob: '*.ts' })).map((hit) => hit.path))];
    const rename = (path) => edit({ path, oldText: '${OLD}', newText: '${NEW}', all: true });`);

  // Someone moves one of the files after the search.
  const [moved, movedTo] = [users[half], `${users[half]}.moved.ts`];
  renameSync(join(root, moved), join(root, movedTo));
  const failure = await shown('for (const path of paths) await rename(path)');

  const missing = /(\S+) does not exist/.exec(failure)[1];
  const completed = /These writes had completed: (.*)/.exec(failure)[1];
  const done = [...completed.matchAll(/path: '([^']+)'/g)].map(([, path]) => path);
  expect([missing, done]).toEqual([moved, users.slice(0, half)]);

  const recovery = await shown(`const done = ${JSON.stringify([...done, missing])};
    const left = [...paths.filter((path) => !done.includes(path)), ...(await glob({ pattern: '${missing}*' }))];
    (await Promise.all(left.map(rename))).length`);
  expect(recovery).toBe(String(users.length - half));
  const renamed = [...before].map(([path, text]) => [path === moved ? movedTo : path, text.replaceAll(OLD, NEW)]);
  expect(sourcesIn(root)).toEqual(new Map(renamed));
});
