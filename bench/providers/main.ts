// Times a message of three ordinary calls, and the decoding of long arguments. The model and the tools are simulated.
// Exits with 1 if a target is missed.
import { setTimeout as sleep } from 'node:timers/promises';
import { createRepl, type Speculation, tool } from '../../src/index.js';
import { codeArgumentReader } from '../../src/streaming/code-argument.js';
import { decodeStream, type Format, runTurn } from '../../src/providers/index.js';

const RUNS = 5;
const LATENCY_MS: Record<string, number> = { Oslo: 400, Lima: 600, Pune: 800 };
/** How long each call's arguments take to stream. The message ends right after the last. */
const CALL_MS = 250;
const FRAGMENT_CHARS = 4;

const fragments = (text: string): string[] => text.match(new RegExp(`.{1,${FRAGMENT_CHARS}}`, 'gs')) ?? [];
const jsonFragments = (code: string): string[] => fragments(JSON.stringify({ code }));
const chunk = (delta: object, finish_reason?: string): object => ({ choices: [{ index: 0, delta, finish_reason }] });

async function median(measure: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) times.push(await measure());
  return times.sort((a, b) => a - b)[Math.floor(RUNS / 2)]!;
}

async function* weatherCalls(cities: string[], onEnd: () => void): AsyncGenerator<object> {
  for (const [index, city] of cities.entries()) {
    yield chunk({ tool_calls: [{ index, id: `call_${index}`, function: { name: 'weather' } }] });
    const pieces = fragments(JSON.stringify({ city }));
    for (const piece of pieces) {
      await sleep(CALL_MS / pieces.length);
      yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
  }
  onEnd();
  yield chunk({}, 'tool_calls');
}

/** From the end of the stream to the last result. */
async function afterStream(cities: string[], speculation: Speculation, serial = false): Promise<number> {
  const weather = tool({ effect: 'read', execute: ({ city }: { city: string }) => sleep(LATENCY_MS[city], 'mild') });
  const repl = await createRepl({ tools: { weather }, speculation });
  let ended = 0;
  const stream = weatherCalls(cities, () => (ended = performance.now()));
  const { results } = await runTurn(decodeStream(stream, { format: 'openai-chat' }), repl, { serial });
  const elapsed = performance.now() - ended;
  await repl.dispose();
  if (results.filter(({ ok }) => ok).length !== 3) throw new Error(`A call failed: ${JSON.stringify(results)}`);
  return elapsed;
}

/** One call whose `code` comes in small fragments, in each format. */
const LONG_CALLS: Record<Format, (code: string) => object[]> = {
  'openai-chat': (code) => [
    chunk({ tool_calls: [{ index: 0, id: 'call_0', function: { name: 'repl' } }] }),
    ...jsonFragments(code).map((text) => chunk({ tool_calls: [{ index: 0, function: { arguments: text } }] })),
  ],
  'openai-responses': (code) => [
    { type: 'response.output_item.added', output_index: 0, item: { type: 'function_call', name: 'repl' } },
    ...jsonFragments(code).map((delta) => ({ type: 'response.function_call_arguments.delta', output_index: 0, delta })),
  ],
  anthropic: (code) => [
    { type: 'content_block_start', index: 0, content_block: { type: 'tool_use', name: 'repl' } },
    ...jsonFragments(code).map((partial_json) => ({
      type: 'content_block_delta',
      index: 0,
      delta: { type: 'input_json_delta', partial_json },
    })),
  ],
  gemini: (code) =>
    [
      { name: 'repl', willContinue: true },
      ...fragments(code).map((stringValue) => ({
        partialArgs: [{ jsonPath: '$.code', stringValue }],
        willContinue: true,
      })),
      {},
    ].map((functionCall) => ({ candidates: [{ content: { parts: [{ functionCall }] } }] })),
};

/** Decodes the call and unescapes its code as it streams, as a turn does. */
async function decoding(format: Format, megabytes: number): Promise<number> {
  const line = 'console.log("caf\u00e9", await read("a\\b"));\n';
  const code = line.repeat(Math.round((megabytes * 1e6) / line.length));
  const events = LONG_CALLS[format](code);
  return median(async () => {
    const started = performance.now();
    const readCode = codeArgumentReader();
    let streamed = '';
    let input: unknown;
    for await (const event of decodeStream(events, { format })) {
      if (event.type === 'call-delta') streamed += event.path ? event.delta : readCode(event.delta);
      if (event.type === 'call-end') input = event.input;
    }
    const elapsed = performance.now() - started;
    if (streamed !== code || (input as { code: string }).code !== code) throw new Error(`${format} changed the code`);
    return elapsed;
  });
}

function report(label: string, figures: string, target: string, met: boolean): void {
  console.log(`  ${label.padEnd(34)}${figures}   ${met ? 'meets' : 'MISSES'} ${target}`);
  if (!met) process.exitCode = 1;
}

const ms = (time: number): string => `${time.toFixed(0).padStart(5)} ms`;

console.log(`Simulated weather calls of 400, 600 and 800 ms, written in ${CALL_MS} ms each.`);
console.log(`Time from the end of the stream to the last result, median of ${RUNS}:`);
const slowLast = Object.keys(LATENCY_MS);
const series = await median(() => afterStream(slowLast, 'off', true));
report('in series', ms(series), '1,800 ms within 5%', Math.abs(series / 1800 - 1) <= 0.05);
const parallel = await median(() => afterStream(slowLast, 'off'));
report('in parallel', ms(parallel), '800 ms within 5%', Math.abs(parallel / 800 - 1) <= 0.05);
const slowFirst = await median(() => afterStream(slowLast.toReversed(), 'balanced'));
report('while streaming, slowest first', ms(slowFirst), 'less than 800 ms', slowFirst < 800);
// A call that is written last has nothing left to overlap with.
const worst = await median(() => afterStream(slowLast, 'balanced'));
report('while streaming, slowest last', ms(worst), '800 ms within 5%', worst <= 840);

console.log(`\nDecoding 0.25, 1 and 4 MB of code in ${FRAGMENT_CHARS}-character fragments, median of ${RUNS}:`);
for (const format of Object.keys(LONG_CALLS) as Format[]) {
  const times = [await decoding(format, 0.25), await decoding(format, 1), await decoding(format, 4)];
  const exponent = Math.log(times[2]! / times[0]!) / Math.log(16);
  report(format, `${times.map(ms).join(' ')}   n^${exponent.toFixed(2)}`, 'n^1.25', exponent <= 1.25);
}
