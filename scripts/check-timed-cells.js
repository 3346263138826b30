// Checks that cells which a model really wrote give the same results at every level as at `off`.
//
//   node scripts/check-timed-cells.js FILE
//
// Each line of FILE is JSON with `code` and `deltas`: the [milliseconds, fragment] pairs in which a tool call's JSON
// arguments arrived. The cells call `tools.bash` and `tools.read`. Both are mocks that only make up an answer from
// their input: no command is run and no file is read.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect, isDeepStrictEqual } from 'node:util';
import { JSONParser } from '@streamparser/json';
import { createRepl, tool } from 'sptc';

const LEVELS = ['cautious', 'balanced', 'aggressive'];
const TOOL_MS = 100;

/**
 * A recording does not say what `bash` returned, and cells expect either a record or plain text. No value that can be
 * copied into a sandbox is both, so every cell is replayed with each, and must run to its end with at least one.
 */
const BASH_RESULTS = {
  record: (text) => ({ kind: 'foreground', exitCode: 0, stdout: { text }, stderr: { text: '' } }),
  text: (text) => text,
};

/** As a shell usually is, `bash` is a write. It is also tried as a read, so that its calls launch early too. */
const MOCKS = Object.keys(BASH_RESULTS).flatMap((result) => ['write', 'read'].map((effect) => ({ result, effect })));

function mockTools({ result, effect }, writes) {
  return {
    bash: tool({
      effect,
      async execute({ command }, { signal }) {
        if (effect === 'write') writes.push(command);
        await sleep(TOOL_MS, undefined, { signal });
        return BASH_RESULTS[result](`output of ${command}\n`);
      },
    }),
    read: tool({
      effect: 'read',
      async execute({ file_path: path }, { signal }) {
        await sleep(TOOL_MS, undefined, { signal });
        if (path.includes('missing')) throw new Error(`No such file: ${path}`);
        return { path, lines: [1, 2].map((number) => ({ number, text: `line ${number} of ${path}` })) };
      },
    }),
  };
}

/** Streams the `code` argument into a cell at the recorded times. */
async function replay({ code, deltas }, speculation, mock) {
  const writes = [];
  const repl = await createRepl({ tools: mockTools(mock, writes), speculation });
  const cell = repl.cell();
  const parser = new JSONParser({ paths: ['$.code'], emitPartialTokens: true, emitPartialValues: true });
  let written = '';
  parser.onValue = ({ value }) => {
    if (value === undefined) return;
    cell.write(value.slice(written.length));
    written = value;
  };
  const began = performance.now();
  for (const [time, fragment] of deltas) {
    await sleep(Math.max(0, began + time - performance.now()));
    if (fragment) parser.write(fragment);
  }
  const { output, value, error, stats } = await cell.run();
  await repl.dispose();
  if (written !== code) throw new Error('the deltas do not add up to the code');
  return { seen: { output, value, error, writes }, stats };
}

async function check(row) {
  const report = { differences: [], claimed: 0, completed: false };
  const replayAll = (mock) => Promise.all(['off', ...LEVELS].map((level) => replay(row, level, mock)));
  for (const [which, [off, ...others]] of (await Promise.all(MOCKS.map(replayAll))).entries()) {
    report.completed ||= !off.seen.error;
    for (const [index, { seen, stats }] of others.entries()) {
      report.claimed += stats.claimed;
      if (!isDeepStrictEqual(seen, off.seen))
        report.differences.push({ mock: MOCKS[which], off: off.seen, [LEVELS[index]]: seen });
    }
  }
  return report;
}

async function main(file) {
  if (!file) throw new Error('usage: node scripts/check-timed-cells.js FILE');
  const totals = { cells: 0, same: 0, completed: 0, claimed: 0 };
  for (const [index, line] of new TextDecoder().decode(readFileSync(file)).split('\n').entries()) {
    if (line.trim() === '') continue;
    try {
      const row = JSON.parse(line);
      if (typeof row?.code !== 'string' || !Array.isArray(row.deltas)) throw new Error('expected `code` and `deltas`');
      const { differences, claimed, completed } = await check(row);
      const verdict = differences.length === 0 ? 'same' : `DIFFERENT ${inspect(differences, { depth: null })}`;
      console.log(`line ${index + 1}: ${verdict}, ${claimed} claimed${completed ? '' : ', THROWS with every mock'}`);
      totals.cells++;
      totals.same += differences.length === 0 ? 1 : 0;
      totals.completed += completed ? 1 : 0;
      totals.claimed += claimed;
    } catch (cause) {
      throw new Error(`${file}:${index + 1}: ${cause.message}`, { cause });
    }
  }
  if (totals.cells === 0) throw new Error(`${file} has no cells`);
  console.log(
    `${totals.same} of ${totals.cells} cells gave the same results on and off; ${totals.completed} ran to the end; ${totals.claimed} calls claimed`,
  );
  return totals.same === totals.cells && totals.completed === totals.cells ? 0 : 1;
}

process.exit(
  await main(process.argv[2]).catch((error) => {
    console.error(`error: ${error.message}`);
    return 1;
  }),
);
