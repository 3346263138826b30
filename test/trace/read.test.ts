import { truncateSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readTrace } from '../../src/trace/index.js';
import { formatDuration, phasesOf } from '../../src/trace/phases.js';
import { callsIn } from '../../src/trace/timeline.js';
import { call, cell, mixed, scratch, traceText } from './scripted.js';

const read = (text) => readTrace(scratch('run.jsonl', text));
const phases = (span, now) => phasesOf(span, now).map(({ name, from, to }) => `${name} ${from}-${to}`);

test('folds entries into cells, calls and the cells that served them', async () => {
  const trace = await read(traceText(mixed));
  expect(trace).toMatchObject({ title: 'run.jsonl', duration: 1000 });
  expect(trace.spans).toMatchObject([
    {
      kind: 'cell',
      children: [
        { tool: 'agent', outcome: 'claimed', children: [{ kind: 'cell', children: [{ tool: 'lookup' }] }] },
        { tool: 'llm', outcome: 'wasted', reason: 'retracted', line: 2 },
        { tool: 'save', outcome: 'missed', reason: 'write', line: 3 },
      ],
    },
  ]);
});

test('divides each span into phases', async () => {
  const { spans } = await read(traceText(mixed));
  expect([spans[0], ...callsIn(spans)].map((span) => phases(span, 1000))).toEqual([
    ['writing 0-200', 'running 300-1000'],
    ['early 50-310', 'waiting 310-700'],
    ['early 80-120', 'ready 120-180'],
    ['wasted 150-250'],
    ['queued 720-800', 'waiting 800-990'],
  ]);
});

test('keeps a call that a retry claimed under the cell that launched it', async () => {
  const entries = [
    ...cell(['llm(1); oops'], { finished: 200 }),
    ...call('a', { launched: 10 }),
    ...cell(['', 'llm(1)'], { number: 2, at: 300 }),
    ...call('a', { requested: 500, claimed: 500 }, { cell: 2, line: 2 }),
  ];
  const { spans } = await read(traceText(entries));
  expect(spans.map((span) => span.children)).toMatchObject([[{ line: 1, claimedBy: 2, outcome: 'claimed' }], []]);
});

test('counts time from the first event, and lists a direct call beside the cells', async () => {
  const trace = await read(traceText(call('a', { requested: 500, started: 500, ran: 600 }, { cell: undefined })));
  expect(trace).toMatchObject({ duration: 100, spans: [{ kind: 'call', times: { requested: 0, ran: 100 } }] });
});

test('reads a trace that was cut off in the middle of a line', async () => {
  const { spans, duration } = await read(`${traceText(mixed.filter(({ time }) => time <= 300))}{"time":31`);
  expect(callsIn(spans)[0].outcome).toBe('unfinished');
  expect(phases(callsIn(spans)[0], duration)).toEqual(['early 50-300']);
});

test('takes a torn last line for an interruption, even where no REPL was open', async () => {
  const text = traceText([], { version: 2 });
  expect([await read(text), await read(`${text}{"time":31`)]).toMatchObject([
    { interrupted: false },
    { interrupted: true },
  ]);
});

test('gives the same trace with a byte order mark and CRLF', async () => {
  const text = traceText(mixed);
  expect(await read(`\ufeff${text.replaceAll('\n', '\r\n')}\r\n`)).toEqual(await read(text));
});

describe('refuses', () => {
  const entry = { kind: 'cell', repl: 1, cell: 1, time: 0, type: 'opened' };
  test.each([
    ['an empty file', '', /run.jsonl is empty/],
    ['other JSON', '{"traceEvents":[]}', /is not an sptc trace/],
    ['a later version', traceText([], { version: 3 }), /version 3 trace, and this sptc reads versions 1 and 2/],
    ['a broken line', `${traceText([entry])}{oops\n`, /run.jsonl:3: this line is not JSON/],
    ['an unknown kind', `${traceText([])}null\n`, /:2: "kind" must be one of repl, cell, call/],
    ['a wrong type', traceText([{ ...entry, time: 'soon' }]), /:2: time: .*"number"/],
    ['a missing field', traceText([{ ...entry, type: 'written' }]), /:2: .*"text"/],
  ])('%s', (_, text, message) => expect(read(text)).rejects.toThrow(message));

  test('a file past the limit', async () => {
    const file = scratch('big.jsonl', '');
    truncateSync(file, 200_000_001);
    await expect(readTrace(file)).rejects.toThrow(/larger than 200 MB/);
  });
});

test('formats durations', () => {
  expect([0, 0.26, 42.4, 999.7, 12_340].map(formatDuration)).toEqual(['0 ms', '0.3 ms', '42 ms', '1.00 s', '12.3 s']);
});
