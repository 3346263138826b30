import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readTrace } from '../../src/trace/index.js';
import { mixed, scratch, traceText } from '../trace/scripted.js';

const BIN = 'dist/src/cli/main.js';
const TOOLS = ['--tools', 'test/cli/tools.js'];

function node(...args: string[]) {
  return new Promise((resolve) => {
    execFile(process.execPath, args, (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }));
  });
}
const run = (source, ...flags) => node(BIN, 'run', scratch('cell.js', source), '--rate', '0', ...flags);
const json = async (source, ...flags) => JSON.parse((await run(source, '--json', ...flags)).stdout);

const LOOP = 'let sum = 0;\nfor (const n of [1, 2, 3]) sum += await double(n);\nawait save(sum);\nsum';

describe('sptc run', () => {
  test('draws each call and prints the result, with no escape codes when piped', async () => {
    const { code, stdout } = await run(`await gate();\n${LOOP}`, ...TOOLS, '--rate', '500');
    expect(code).toBe(0);
    expect(stdout.match(/^ double:3 .*█.* claimed \d$/gm)).toHaveLength(3);
    expect(stdout).toMatch(/^ save:4 .* missed \(write\) 12$/m);
    expect(stdout).toMatch(/^cell 1 +━/m);
    expect(stdout).toContain('\n12\n');
    expect(stdout).not.toContain('\x1b');
  });

  test('progress goes to standard error as plain lines, and attachments into the JSON as base64', async () => {
    const source = 'await build(["\\x1b[2Jone\\ntwo", { done: 2 }]); display({ mimeType: "image/png", data: "AQID" })';
    const { stdout, stderr } = await run(source, ...TOOLS, '--json');
    expect(stderr).toBe('build:1 \\u001b[2Jone two\nbuild:1 { done: 2 }\n');
    expect(JSON.parse(stdout).attachments).toEqual([{ mimeType: 'image/png', data: 'AQID' }]);
  });

  test('--json with --compare has both runs', async () => {
    const report = await json(LOOP, ...TOOLS, '--compare', '--allow-writes');
    expect(report).toMatchObject({ speculation: 'balanced', value: 12, same: true });
    expect(report.off).toMatchObject({ speculation: 'off', value: 12, stats: { launched: 0, missed: 4 } });
    expect(report.calls.at(-1)).toMatchObject({ tool: 'save', line: 3, outcome: 'missed', reason: 'write' });
    expect(report.speedUp).toBe(report.off.wallMs / report.wallMs);
  });

  const PYTHON_LOOP = 'total = sum(double(n) for n in [1, 2, 3])\nsave(total=total, final=True)\ntotal';

  test('a .py file is a Python cell', async () => {
    const file = scratch('cell.py', `\ufeffgate()\n${PYTHON_LOOP}`.replaceAll('\n', '\r\n'));
    const { code, stdout } = await node(BIN, 'run', file, ...TOOLS, '--rate', '500');
    expect(code).toBe(0);
    expect(stdout.match(/^ double:2 .*█.* claimed \d$/gm)).toHaveLength(3);
    expect(stdout).toMatch(/^ save:3 .* missed \(write\) \{'total'/m);
    expect(stdout).toContain('\n12\n');
  });

  test('--language overrides the extension, and --compare runs both levels in it', async () => {
    const report = await json(PYTHON_LOOP, ...TOOLS, '--language', 'python', '--compare', '--allow-writes');
    expect(report).toMatchObject({ value: 12, same: true, off: { value: 12 } });
    expect((await run('1', '--language', 'ruby')).stderr).toContain('Allowed choices are javascript, python');
  });

  test('--compare refuses tools that write', async () => {
    expect(await run(LOOP, ...TOOLS, '--compare')).toEqual({
      code: 1,
      stdout: '',
      stderr:
        'error: --compare runs the cell twice, and these tools write: build, save. Add --allow-writes to go ahead.\n',
    });
  });

  test('--compare says when the results differ', async () => {
    const { code, stdout } = await run('await count()', ...TOOLS, '--compare', '--allow-writes');
    expect([code, stdout]).toEqual([2, expect.stringContaining('Different results')]);
  });

  test('passes on the level and the budgets', async () => {
    expect((await json(LOOP, ...TOOLS, '--speculation', 'off')).stats.launched).toBe(0);
    const { calls } = await json('for (const n of [1, 2, 3, 4, 5, 6]) await slow(n)', ...TOOLS, '--max-ahead', '1');
    const ahead = (time) => calls.filter(({ times }) => times.launched <= time && time < times.requested).length;
    expect(Math.max(...calls.map(({ times }) => ahead(times.launched)))).toBe(1);
  });

  test('reads variables, and files the same with a byte order mark and CRLF', async () => {
    const file = scratch('notes.txt', '\ufeffone\r\ntwo\r\n');
    const flags = ['--var', 'a=x=1', '--var', `b=@${file}`, '--var', 'c=@@home', '--var', 'd='];
    expect((await json('\ufeffconst all: string[] = [a, b,\r\nc, d];\r\nall', ...flags)).value).toEqual([
      'x=1',
      'one\ntwo\n',
      '@home',
      '',
    ]);
  });

  test('takes plain tool definitions, and names a wrong one', async () => {
    const tools = (effect) =>
      scratch('tools.mjs', `export const tools = { one: { effect: '${effect}', execute: () => 1 } }`);
    expect((await json('await one()', '--tools', tools('pure'))).value).toBe(1);
    expect((await run('1', '--tools', tools('safe'))).stderr).toMatch(/tools.mjs: one: .*effect.*pure/);
  });

  test('ends although the tools module keeps something open', async () => {
    const tools = scratch('tools.mjs', 'setInterval(() => {}, 1000); export default {}');
    expect((await json('"x".repeat(1e6)', '--tools', tools)).value).toHaveLength(1e6);
  });

  test('ends after an error too, and so does another command', async () => {
    const tools = scratch('tools.mjs', 'setInterval(() => {}, 1000); export default { save: { execute() {} } }');
    expect((await run('1', '--tools', tools, '--compare')).code).toBe(1);
    expect((await node(BIN, 'audit', '--tools', tools)).code).toBe(0);
  });

  test('what a tools module logs stays out of the JSON', async () => {
    const tools = scratch('tools.mjs', 'console.log("a"); export default { log: { execute: () => console.log("b") } }');
    const { stdout, stderr } = await run('await log(); 1', '--tools', tools, '--json');
    expect([JSON.parse(stdout).value, stderr]).toEqual([1, 'a\nb\n']);
    expect(JSON.parse((await node(BIN, 'audit', '--tools', tools, '--json')).stdout).tools).toHaveLength(1);
  });

  test('a module that exports one bare tool is told what to export', async () => {
    const tools = scratch('tools.mjs', 'export default { execute() {} }');
    expect((await run('1', '--tools', tools)).stderr).toContain('must export an object of tools');
  });

  test('--trace replaces an earlier trace, and no other file', async () => {
    expect((await run('1', '--trace', scratch('run.jsonl', traceText(mixed)))).code).toBe(0);
    expect((await run('1', '--trace', scratch('empty', ''))).code).toBe(0);
    const file = scratch('cell.js', '1 + 1');
    expect((await node(BIN, 'run', file, '--trace', file)).stderr).toContain('which is not a trace');
    expect(readFileSync(file, 'utf8')).toBe('1 + 1');
  });

  test('refuses a cell past the limit before streaming it', async () => {
    expect((await run(';'.repeat(1_000_001), '--rate', '1')).stderr).toMatch(/longer than a cell may be/);
  });

  test('prints a value that JSON would lose', async () => {
    expect((await json('new Map([[1n, 2]])')).value).toBe('Map(1) { 1n => 2 }');
  });

  test('fails with the line of an error in the cell', async () => {
    const { code, stdout } = await run('1;\nconst = 2;');
    expect([code, stdout]).toEqual([1, expect.stringMatching(/SyntaxError: .*line 2, column 7/)]);
  });

  test('keeps control characters from the terminal', async () => {
    const { stdout } = await run(String.raw`console.log('\x1b[2J\x9b\u202e'); await save('\x07\u202e')`, ...TOOLS);
    expect(stdout).toContain(String.raw`\u001b[2J\u009b\u202e`);
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  });

  test('an interrupt cancels the cell and finishes the trace', async () => {
    const trace = scratch('run.jsonl');
    const child = spawn(process.execPath, [
      BIN,
      'run',
      scratch('cell.js', 'await never()'),
      ...TOOLS,
      '--trace',
      trace,
    ]);
    await expect
      .poll(() => existsSync(trace) && readFileSync(trace, 'utf8'), { timeout: 30_000 })
      .toContain('"requested"');
    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual([130, null]);
    expect((await readTrace(trace)).spans).toMatchObject([{ error: { name: 'AbortError' } }]);
  });

  test('--trace with --compare records both runs', async () => {
    const trace = scratch('run.jsonl');
    await run('await double(21)', ...TOOLS, '--compare', '--allow-writes', '--trace', trace, '--no-trace-payloads');
    const traces = await Promise.all([trace.replace(/jsonl$/, 'off.jsonl'), trace].map(readTrace));
    expect(traces).toMatchObject(
      ['off', 'balanced'].map((title) => ({ title, payloads: false, spans: [{ source: 'await double(21)' }] })),
    );
  });

  test.each([
    [['--speculation', 'fast'], /Allowed choices are off, cautious, balanced, aggressive/],
    [['--rate', '-1'], /--rate.*whole number of at least 0/],
    [['--max-in-flight', 'many'], /--max-in-flight.*whole number/],
    [['--var', 'context'], /Expected name=value or name=@file/],
    [['--var', 'context=@absent.txt'], /Cannot read absent.txt/],
    [['--tools', 'absent.js'], /Cannot load tools from absent.js: there is no such file/],
    [['--tools', 'dist/src/cli/read-text.js'], /must export an object of tools/],
    [['--trace', 'absent/run.jsonl'], /absent\/run.jsonl/],
  ])('refuses %j in one line', async (flags, message) => {
    const { code, stderr } = await run('1', ...flags);
    expect([code, stderr.trimEnd().split('\n')]).toEqual([1, [expect.stringMatching(message)]]);
  });
});

describe('sptc trace', () => {
  test('writes the page beside the trace', async () => {
    const trace = scratch('run.jsonl', traceText(mixed));
    const { stdout } = await node(BIN, 'trace', scratch('first.jsonl', traceText(mixed)), trace);
    expect(stdout).toBe(trace.replace(/jsonl$/, 'html\n'));
    expect(readFileSync(stdout.trim(), 'utf8')).toMatch(/^<!doctype html>.*"first.jsonl".*"run.jsonl"/s);
  });

  test('does not overwrite a trace', async () => {
    const trace = scratch('run.html', traceText(mixed));
    expect((await node(BIN, 'trace', trace)).stderr).toContain('would overwrite the trace');
  });

  test('does not overwrite another trace, by whatever name', async () => {
    const other = scratch('other.jsonl', `\ufeff${traceText(mixed)}`);
    symlinkSync(other, `${other}.html`);
    const { code, stderr } = await node(BIN, 'trace', scratch('run.jsonl', traceText([])), '-o', `${other}.html`);
    expect([code, stderr]).toEqual([1, expect.stringContaining('would overwrite the trace')]);
    expect(readFileSync(other, 'utf8')).toContain('"save"');
  });

  test('prints a summary, as text that cannot steer a terminal or as JSON', async () => {
    const trace = scratch('run.jsonl', traceText(mixed, { title: 'run\x1b[2J\x9b' }));
    const { stdout } = await node(BIN, 'trace', '--summary', trace);
    expect(stdout).toMatch(/^run\\u001b\[2J\\u009b: 1.00 s, finished\n.*Where the time went.*It wasted 1 call/s);
    const summary = JSON.parse((await node(BIN, 'trace', '--summary', trace, '--json')).stdout);
    expect(summary).toMatchObject({ title: 'run\x1b[2J\x9b', totalMs: 1000, wasted: { calls: 1, toolMs: 100 } });
    expect(existsSync(trace.replace(/jsonl$/, 'html'))).toBe(false);
  });
});

describe('examples', () => {
  test('the demo gives the same result both ways', async () => {
    const { code, stdout } = await node('examples/demo.js', '--rate', '0');
    expect(code).toBe(0);
    expect(stdout).toMatch(/simulated.*3 of 6 tickets are urgent.*Same result/s);
  });

  test('so does the bash demo', async () => {
    const { code, stdout } = await node('examples/demo.js', 'bash', '--rate', '0');
    expect([code, stdout]).toEqual([0, expect.stringContaining('3 of 6 tickets are urgent.')]);
  });

  test('so does the Python demo', async () => {
    const { code, stdout } = await node('examples/demo.js', 'python', '--rate', '0');
    expect(code).toBe(0);
    expect(stdout).toMatch(/post_message\(channel[^]*3 of 6 tickets are urgent[^]*Same result/);
  });

  test('the labelling cell counts every line', async () => {
    const questions = ['Who wrote it ?', 'Where is it ?', 'Who read it ?'].map((text) => `Instance: ${text}\n`);
    const context = `context=@${scratch('context.txt', `A title\n${questions.join('').repeat(40)}`)}`;
    const source = readFileSync('examples/cells/label.js');
    expect(await json(source, '--tools', 'examples/label-tools.js', '--var', context)).toMatchObject({
      output: expect.stringMatching(/^human being: 80\nlocation: 40/),
      value: 'Most common of 120: human being',
    });
    const inPython = [readFileSync('examples/cells/label.py'), '--language', 'python'];
    expect(await json(...inPython, '--tools', 'examples/label-tools.js', '--var', context)).toMatchObject({
      output: 'human being: 80\nlocation: 40\nMost common of 120: human being\n',
    });
  });

  test('the timed-cells check replays a cell, and names a bad line', async () => {
    const code = 'const a = await tools.read({ file_path: "é.txt" });\nawait tools.bash({ command: a.path });';
    const deltas = [...JSON.stringify({ code })].map((fragment, time) => [time, fragment]);
    const check = (text) => node('scripts/check-timed-cells.js', scratch('cells.jsonl', text));
    expect(await check(JSON.stringify({ code, deltas }))).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('1 of 1 cells'),
    });
    const whole = (code) => JSON.stringify({ code, deltas: [[0, JSON.stringify({ code })]] });
    expect((await check(whole('(await tools.bash({ command: "x" })).trim()'))).code).toBe(0);
    expect(await check(whole('null.x'))).toMatchObject({ code: 1, stdout: expect.stringContaining('THROWS') });
    expect(await check('\n{}')).toMatchObject({ code: 1, stderr: expect.stringContaining('cells.jsonl:2: expected') });
  });
});
