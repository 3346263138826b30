// Whether what the agent relies on works with this server. Each check says what it saw.
import { ask, type AskEvent, type ChatClient } from '../../src/agent/index.js';
import { chat } from '../../src/agent/chat.js';
import { printable } from '../../src/cli/read-text.js';
import { serveModel } from '../../test/support/model-server.js';
import { clientFor } from '../oolong/client.js';
import { clientOf } from './writers.js';

type Check = (client: ChatClient, model: string) => Promise<[holds: boolean, seen: string]>;

const SHORT = 'Count from 1 to 5.';
const ENDLESS = 'Write a very long story.';
/** More than a small server has slots for, so that any which it kept would hold up the next request. */
const CANCELLED = 8;
/** The most that a cell prints. */
const OUTPUT_CHARS = 100_000;

function request(client: ChatClient, model: string, content: string, signal: AbortSignal): ReturnType<typeof chat> {
  return chat(client, { model, messages: [{ role: 'user', content }], temperature: 0, signal, charge() {} });
}

/** Milliseconds to the first word. The request is then cancelled. */
async function firstWordMs(client: ChatClient, model: string): Promise<number> {
  const [start, cancel] = [performance.now(), new AbortController()];
  await request(client, model, ENDLESS, cancel.signal)[Symbol.asyncIterator]().next();
  cancel.abort();
  return Math.round(performance.now() - start);
}

const streaming: Check = async (client, model) => {
  const times: number[] = [];
  for await (const event of request(client, model, SHORT, new AbortController().signal))
    if ('text' in event) times.push(performance.now());
  const spanMs = Math.round((times.at(-1) ?? 0) - (times[0] ?? 0));
  return [times.length > 1, `${times.length} pieces came over ${spanMs} ms`];
};

const usage: Check = async (client, model) => {
  for await (const event of request(client, model, SHORT, new AbortController().signal)) {
    if (event.type === 'finish' && event.usage)
      return [true, `the server counted ${event.usage.inputTokens} tokens in and ${event.usage.outputTokens} out`];
  }
  return [false, 'the server gave no counts, so tokens will be estimated'];
};

const cancellation: Check = async (client, model) => {
  const times: number[] = [];
  for (let count = 0; count <= CANCELLED; count++) times.push(await firstWordMs(client, model));
  const [before, after] = [times[0]!, Math.max(...times.slice(1))];
  const seen = `a first word took ${before} ms, and at most ${after} ms after each of ${CANCELLED} cancelled requests`;
  return [after < 2 * before + 1000, seen];
};

/** The first turn is scripted, and prints all that a cell may. The live model has to take the second. */
const fullWindow: Check = async (client, model) => {
  const script = await serveModel((_request, reply) => {
    reply.write('```repl\nconsole.log(context)\n```');
    reply.end();
  });
  const secondTurn = new AbortController();
  let [cuts, printed] = [0, false];
  function onEvent(event: AskEvent): void {
    if (event.type === 'result') printed = true;
    if (event.type === 'note' && event.text.includes('window')) cuts++;
    if (event.type === 'text' && printed) secondTurn.abort();
  }
  await ask('Which digit comes first?', {
    client: clientOf((body, options) => (printed ? client : clientFor(script)).chat.completions.create(body, options)),
    model,
    context: '1 2 3 4 5 '.repeat(OUTPUT_CHARS / 10),
    signal: secondTurn.signal,
    onEvent,
  })
    .catch((error) => secondTurn.signal.aborted || Promise.reject(error))
    .finally(script.close);
  const outcome = cuts > 0 ? `the model went on after ${cuts} cuts` : 'the server took it, so nothing was shown';
  return [true, `a scripted cell printed ${OUTPUT_CHARS} characters, and ${outcome}`];
};

/** Returns whether they all hold. */
export async function runChecks(client: ChatClient, model: string): Promise<boolean> {
  let allHold = true;
  for (const [name, check] of Object.entries({ streaming, usage, cancellation, 'full window': fullWindow })) {
    const [holds, seen] = await check(client, model);
    console.log(printable(`${holds ? 'ok  ' : 'FAIL'} ${name}: ${seen}`));
    allHold &&= holds;
  }
  return allHold;
}
