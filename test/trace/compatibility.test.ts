// version-1.jsonl was recorded by the first release, and version-1.timeline.json is what that release read from it.
// Neither may be made again with a later one.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readTrace, renderTracePage } from '../../src/trace/index.js';
import { callsIn } from '../../src/trace/timeline.js';
import { fromRoot } from '../support/embedding.js';

const FILE = fromRoot('test/trace/fixtures/version-1.jsonl');
const TIMELINE = JSON.parse(readFileSync(fromRoot('test/trace/fixtures/version-1.timeline.json'), 'utf8'));

test('a trace of the first release opens whole: children, failures and every kind of ending', async () => {
  const trace = await readTrace(FILE);
  expect(trace).toMatchObject(TIMELINE);
  expect(trace.spans[0].language).toBe('javascript');
  const outcomes = new Set(callsIn(trace.spans).map(({ outcome }) => outcome));
  expect(outcomes).toEqual(new Set(['claimed', 'missed', 'wasted', 'unfinished']));
});

test('its page holds all of it', async () => {
  const [, data] = /id="traces">(.*?)<\/script>/s.exec(renderTracePage([await readTrace(FILE)]));
  expect(JSON.parse(data)).toMatchObject([TIMELINE]);
});
