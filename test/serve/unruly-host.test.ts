// Hosts that answer badly, or read slowly.
import { EventEmitter } from 'node:events';
import { Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Skimmer } from '../../src/integrations/envelopes.js';
import { readLines } from '../../src/integrations/lines.js';
import { forwardEvents } from '../../src/integrations/serve/listening.js';
import { codecFor } from '../../src/integrations/serve/codecs.js';
import { Outbox } from '../../src/integrations/serve/outbox.js';
import { MAX_MESSAGE_BYTES } from '../../src/integrations/serve/params.js';
import { Turns } from '../../src/integrations/serve/turns.js';
import { start } from './host.js';

const CATCH = 'await save().catch(({ name, message, code }) => [name, message, code].join())';

test.each([1, 2])('a call ends however it is answered, in version %i', async (version) => {
  const { open, request, raw, called, inbox } = start(version);
  const repl = await open({ save: {} });
  const cases = [
    ['{"id":"ID","result":1}', /^1$/],
    ['{"id":ID,"method":null,"result":2,"error":null}', /^2$/],
    ['{"id":ID,"result":null,"error":{"message":"Gone","data":{"name":"OSError","code":"ENOENT"}}}', /Gone,ENOENT$/],
    ['{"jsonrpc":"2.0","id":ID,"method":"","result":3}', /^3$/],
    ['{"jsonrpc":"2.0","id":ID,"method":"tool/execute","params":{},"result":4}', /^4$/],
    ['{"id":ID,"error":"Plain text"}', /^Error,Plain text,$/],
    ['{"id":ID,"error":{"message":{"toString":1}}}', /no message/],
    ['{"result":{"id":0,"mean":NaN},"id":ID}', /could not be read/],
    ['[{"id":ID,"result":"cut', /could not be read/],
    ['a stray print{"id":ID,"result":1}', /could not be read/],
  ];
  for (const [line, expected] of cases) {
    const running = request('repl/run', { repl, source: CATCH });
    raw(`${line.replace('ID', (await called('tool/execute')).id)}\n`);
    expect(String((await running).value), line).toMatch(expected);
  }
  expect(inbox.filter(({ id }) => id !== null)).toEqual([]);
});

test('a request that is not JSON, and an answer that is too long, fail under their own ids', async () => {
  const { open, request, raw, take, called } = start();
  const repl = await open({ save: {} });
  raw(`{"jsonrpc":"2.0","id":"mine","method":"repl/set","params":{"repl":${repl},"name":"n","value":NaN}}\n`);
  expect(await take()).toMatchObject({ id: 'mine', error: { code: -32700 } });
  const running = request('repl/run', { repl, source: CATCH });
  const { id } = await called('tool/execute');
  for (const part of ['{"result":"', Buffer.alloc(MAX_MESSAGE_BYTES, 'x'), `","id":${id}}\n`]) raw(part);
  expect((await running).value).toContain('is limited to');
});

test("a line's own id is found whatever it holds, and however it is split", async () => {
  const holding = fc.oneof(fc.jsonValue(), fc.constantFrom({ id: 9, method: 'a' }, '\\",\\"id":9,', '"'.repeat(300)));
  const found = fc.asyncProperty(
    holding,
    fc.integer({ min: 1, max: 40 }),
    fc.boolean(),
    async (result, size, first) => {
      const bytes = Buffer.from(`${JSON.stringify(first ? { id: 7, result } : { result, id: 7 })}\n`);
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      const skimmer = new Skimmer();
      const ends = [];
      const skim = (part, isLast) => (skimmer.write(part), isLast && ends.push(skimmer.end()));
      for await (const line of readLines(chunks, 10, skim)) expect(line).toBeUndefined();
      expect(ends).toEqual([[{ id: 7, isRequest: false }]]);
    },
  );
  await fc.assert(found, { seed: 1, numRuns: 200 });
});

/** An outbox whose host reads only when it is told to. */
function unread() {
  const [lines, pending] = [[], []];
  const write = (line, _, done) => void (lines.push(JSON.parse(line)), pending.push(done));
  async function read() {
    while (pending.length > 0) await setImmediate(pending.shift()());
  }
  const output = new Writable({ write });
  return { outbox: new Outbox(output), output, lines, read };
}

test('while the host is behind, no more answers are worked out, and none is lost', async () => {
  const { outbox, lines, read } = unread();
  const turns = new Turns(outbox);
  let started = 0;
  const answer = async () => ({ n: started++, text: 'x'.repeat(6_000_000) });
  for (let n = 0; n < 12; n++) void turns.take(() => setImmediate().then(answer)).then((one) => outbox.send(one));
  for (let n = 0; n < 20; n++) await setImmediate();
  expect(started).toBeLessThanOrEqual(5);
  expect(await turns.take(async () => 'at once', AbortSignal.abort())).toBe('at once');
  while (lines.length < 12) await setImmediate(await read());
  expect(lines.map(({ n }) => n)).toEqual([...Array(12).keys()]);
});

test('events past the limit are left out and counted, and in the end the server stops reading', async () => {
  const { outbox, output, lines, read } = unread();
  const events = new EventEmitter();
  forwardEvents('r', events, outbox, codecFor(1))(['output']);
  for (let n = 0; n < 20; n++) events.emit('output', { text: 'x'.repeat(10_000_000) });
  expect(output.writableLength).toBeLessThan(75_000_000);
  await outbox.took(1_000_000);
  const reading = outbox.took(20_000_000).then(() => 'goes on');
  expect(await Promise.race([reading, setImmediate('waits')])).toBe('waits');
  await read();
  expect([await reading, lines.length, lines.at(-1).params]).toEqual(['goes on', 8, { repl: 'r', count: 13 }]);
});

test('a host that falls behind gets every call', async () => {
  const { open, request, send, called, pause, inbox } = start();
  const repl = await open({ save: {} });
  const source = `const text = 'x'.repeat(5e6); (await Promise.all([0, 1, 2, 3, 4, 5].map((n) => save(n, text)))).join()`;
  const resume = pause();
  const running = request('repl/run', { repl, source });
  const first = await called('tool/execute');
  resume();
  send({ id: first.id, result: first.params.input });
  for (let n = 1; n < 6; n++) send({ id: (await called('tool/execute')).id, result: n });
  expect([(await running).value, inbox]).toEqual(['0,1,2,3,4,5', []]);
});
