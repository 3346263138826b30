// Coding tools on a scratch folder, with a person's approval for each write.
//   node examples/approve-writes.js
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createRepl, formatResult } from 'sptc';
import { codingTools } from 'sptc/tools';

const root = mkdtempSync(join(tmpdir(), 'sptc-example-'));
const files = ['a.js', 'b.js'];
for (const file of files) writeFileSync(join(root, file), 'var count = 0;\n');

const terminal = createInterface({ input: process.stdin });
const answers = terminal[Symbol.asyncIterator]();

const tools = codingTools({ root });
const repl = await createRepl({
  tools,
  // A write never runs early, so the person is asked only about calls that the cell really makes.
  async authorize({ tool, input }) {
    if (tools[tool].effect !== 'write') return true;
    console.log(`Allow ${tool} ${JSON.stringify(input)}? [y/N]`);
    return (await answers.next()).value?.trim() === 'y';
  },
});

const result = await repl.run(`
  for (const { path } of await grep({ pattern: '^var ' })) {
    try {
      await edit({ path, oldText: 'var ', newText: 'let ' });
    } catch (error) {
      console.log(path, error.message);
    }
  }
`);
console.log(formatResult(result));
for (const file of files) console.log(`${file}: ${readFileSync(join(root, file), 'utf8').trim()}`);

terminal.close();
await repl.dispose();
rmSync(root, { recursive: true });
