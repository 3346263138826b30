// Runs `sptc run --compare` on the triage example. Flags are passed on, as in: npm run demo -- --trace demo.jsonl
// With `python` or `bash` as its first argument, it runs the same cell in that language.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const extension = { python: 'py', bash: 'sh' }[process.argv[2]];
const cell = path(`cells/triage.${extension ?? 'js'}`);
const tools = path(extension === 'py' ? 'triage-tools-python.js' : 'triage-tools.js');

console.log(`The model and the tools in this demo are simulated: it needs no key and no network.
This cell is streamed as a model would write it, first with speculation off and then with it on.
`);
for (const [index, line] of readFileSync(cell, 'utf8').trimEnd().split('\n').entries()) {
  console.log(`${String(index + 1).padStart(4)}  ${line}`);
}
console.log();

const flags = ['--tools', tools, '--rate', '40', '--compare', '--allow-writes'];
const command = [path('../dist/src/cli/main.js'), 'run', cell, ...flags, ...process.argv.slice(extension ? 3 : 2)];
process.exitCode = spawnSync(process.execPath, command, { stdio: 'inherit' }).status ?? 1;
