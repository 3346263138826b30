import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { readTrace, recordTrace } from '../../src/trace/index.js';
import { callsIn } from '../../src/trace/timeline.js';
import { fromRoot, scratchFolder } from '../support/embedding.js';
import { open, stream, until } from '../support/repl.js';

const STATS = { reported: { tokens: 15 }, reportedWasted: { tokens: 10 } };

async function expectCosts(file) {
  const { spans } = await readTrace(file);
  expect(spans[0].stats).toMatchObject(STATS);
  expect(callsIn(spans).map(({ tool, outcome, reported }) => [tool, outcome, reported])).toEqual([
    ['slow', 'wasted', { tokens: 110 }],
    ['agent', 'missed', undefined],
    ['llm', 'missed', { tokens: 5 }],
  ]);
}

test('the stats have the costs until the cell ends, and the trace has the later ones too', async () => {
  const file = join(scratchFolder({}), 'costs.jsonl');
  using trace = recordTrace(file);
  const llm = tool({ execute: (tokens, { report }) => report({ tokens }) });
  const agent = tool({
    async execute(_, parent) {
      await using child = await createRepl({ tools: { llm }, parent });
      await child.run('await llm(5)');
    },
  });
  const slow = tool({
    effect: 'pure',
    async execute(_, { report, signal }) {
      report({ tokens: 10 });
      await once(signal, 'abort');
      await until(() => result);
      report({ tokens: 100 });
    },
  });
  const repl = await open({ tools: { agent, slow }, trace });
  const reports = [];
  repl.on('report', (event) => reports.push(event));

  const cell = stream(repl, 'await slow();\n');
  await until(() => reports.length === 1);
  const result = await cell.run({ source: 'await agent()' });
  expect(result.stats).toMatchObject(STATS);
  await until(() => reports.length === 2);
  expect(reports[1]).toMatchObject({ id: repl.events[0].id, cell: 1, tool: 'slow', amounts: { tokens: 100 } });
  expect((await repl.run('1')).stats).not.toHaveProperty('reported');
  await expectCosts(file);
});

test('a trace of version 2 opens', () => expectCosts(fromRoot('test/trace/fixtures/version-2.jsonl')));
