import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, until } from '../support/embedding.js';
import { scratch } from '../trace/scripted.js';

const ESCAPE = '\x1b';
const ERASE_LINE_ABOVE = `${ESCAPE}[A${ESCAPE}[2K`;
const NO_WRAP = `${ESCAPE}[?7l`;
const WRAP = `${ESCAPE}[?7h`;

// `wait` holds the cell until the test sends a line, so that a frame is sure to be drawn.
const TOOLS = `
  import { once } from 'node:events';
  export default {
    echo: { effect: 'pure', execute: (n) => n },
    build: { execute: (_, { progress }) => (progress('linking'), once(process.stdin, 'data').then(() => {})) },
    log: { execute: (text) => console.log(text) },
    wait: { execute: (_, { signal }) => once(process.stdin, 'data', { signal }).then(() => {}) },
  };`;

/** The whole lines that a terminal is left with, scrolled ones included. */
function screenOf(output) {
  const lines = [];
  for (const [index, text] of output.replaceAll(NO_WRAP, '').replaceAll(WRAP, '').split(ERASE_LINE_ABOVE).entries()) {
    if (index > 0) expect(lines.pop(), 'a line above the output was erased').toBeDefined();
    lines.push(...text.split('\n').slice(0, -1));
  }
  return lines;
}

function start(source, TERM = 'xterm') {
  const flags = ['--rate', '0', '--tools', scratch('tools.mjs', TOOLS)];
  const args = ['--import', './test/cli/terminal.js', CLI, 'run', scratch('cell.js', source), ...flags];
  const child = spawn(process.execPath, args, { env: { ...process.env, TERM } });
  onTestFinished(() => void child.kill());
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => (output += chunk));
  return {
    child,
    closed: once(child, 'close'),
    output: () => output,
    screen: () => screenOf(output),
    showing: (pattern) => until(() => screenOf(output).some((line) => pattern.test(line))),
  };
}

const headings = (screen) => screen.filter((line) => line.startsWith('balanced'));

test('draws the newest calls in place, within the terminal, and then leaves only the whole chart', async () => {
  const { child, closed, output, screen, showing } = start('for (let n = 0; n < 20; n++) await echo(n);\nawait wait()');
  await showing(/^ wait:2 .*▒/);
  const [heading, , cell, ...calls] = screen();
  expect(heading).toMatch(/^balanced .*\(16 earlier calls not shown\)$/);
  expect(cell).toMatch(/^cell 1 /);
  expect(calls).toHaveLength(5);

  child.stdin.write('\n');
  expect(await closed).toEqual([0, null]);
  expect(headings(screen())).toEqual([expect.stringContaining('waiting avoided')]);
  expect(screen().filter((line) => line.startsWith(' echo:1'))).toHaveLength(20);
  for (const frame of output().split(NO_WRAP).slice(1)) {
    const lines = frame.slice(0, frame.indexOf(WRAP)).split('\n');
    expect(lines.length).toBeLessThanOrEqual(10);
    expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(80);
  }
});

test("a tool's log stays above the chart", async () => {
  const { child, closed, screen, showing } = start('await wait();\nawait log("from a tool");\nawait wait();');
  for (const row of [/^ wait:1/, /^ wait:3/]) {
    await showing(row);
    child.stdin.write('\n');
  }
  await closed;
  expect(screen()[0]).toBe('from a tool');
  expect(headings(screen())).toHaveLength(1);
});

test("a call's progress is shown below the chart while it runs", async () => {
  const { child, closed, screen, showing } = start('await build()');
  await showing(/^build:1 linking$/);
  child.stdin.write('\n');
  await closed;
  expect(screen().join('\n')).not.toContain('linking');
});

test('an interrupt leaves one chart, and line wrapping on', async () => {
  const { child, closed, output, screen, showing } = start('await wait()');
  await showing(/^ wait:1/);
  child.kill('SIGINT');
  expect(await closed).toEqual([130, null]);
  expect(headings(screen())).toHaveLength(1);
  expect(output().lastIndexOf(WRAP)).toBeGreaterThan(output().lastIndexOf(NO_WRAP));
});

test('a dumb terminal gets no cursor movement', async () => {
  const { closed, output } = start('await new Promise((resolve) => setTimeout(resolve, 300))', 'dumb');
  await closed;
  expect(output()).toContain('waiting avoided');
  expect(output()).not.toContain(ESCAPE);
});
