// The real pi CLI with the REPL extension, on a scratch repository. The models are scripted. Needs Node 22.19.
//   node examples/pi.js
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXTENSION, PI_RUNS_HERE, runPi } from './support/run-pi.js';
import { startScriptedModel, toolResults } from '../test/support/scripted-model.js';

if (!PI_RUNS_HERE) {
  console.error('pi needs Node 22.19 or later.');
  process.exit(1);
}

const cwd = mkdtempSync(join(tmpdir(), 'sptc-example-'));
writeFileSync(join(cwd, 'add.js'), 'export const add = (a, b) => a - b;\n');
writeFileSync(join(cwd, 'half.js'), 'export const half = (a) => a / 2;\n');
writeFileSync(join(cwd, 'twice.js'), 'export const twice = (a) => a * 2;\n');

const code = `const verdicts = {};
for (const path of ['add.js', 'half.js', 'twice.js']) {
  verdicts[path] = await llm('Is this correct?\\n' + (await read({ path })));
}
console.log(verdicts);
const path = Object.keys(verdicts).find((name) => verdicts[name] === 'no');
await edit({ path, edits: [{ oldText: 'a - b', newText: 'a + b' }] });`;

const model = await startScriptedModel(
  (request) => {
    if (request.model === 'small') return sleep(500, [JSON.stringify(request).includes('a - b') ? 'no' : 'yes']);
    return toolResults(request).length === 0 ? [{ tool: 'repl', input: { code } }] : ['Fixed.'];
  },
  { tokenMs: 20 },
);

const args = ['--extension', EXTENSION, '--repl-model', 'scripted/small', '--repl-early-reads'];
const events = await runPi({ url: model.baseURL, cwd, prompt: 'Find the bug and fix it.', args });
const { result } = events.find(({ type, toolName }) => type === 'tool_execution_end' && toolName === 'repl');
console.log(`The scripted model's cell gave:\n${result.content[0].text}\n`);
console.log(`add.js is now: ${readFileSync(join(cwd, 'add.js'), 'utf8').trim()}`);
console.log(`${result.details.stats.claimed} calls started early.`);

model.close();
rmSync(cwd, { recursive: true });
