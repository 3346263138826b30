import { addAbortListener } from 'node:events';
import { warnIfRejected } from '../common/awaitable.js';
import type { Repl } from '../types.js';
import { providerFor } from './formats/index.js';
import { checkTurnArguments } from './arguments.js';
import { Plan } from './plan.js';
import type { Format } from './wire-types.js';
import type { FinishEvent, StreamEvent, Turn, TurnOptions, TurnResult } from './types.js';

type Source<F extends Format> = AsyncIterable<StreamEvent<F>> | Iterable<StreamEvent<F>>;

const EVENT_TYPES = [
  'text',
  'text-cancelled',
  'reasoning',
  'call-start',
  'call-delta',
  'call-end',
  'call-cancelled',
  'finish',
];

/** Feeds the plan until the message ends. */
async function read<F extends Format>(
  events: Source<F>,
  plan: Plan,
  { signal, onEvent }: TurnOptions<F>,
): Promise<FinishEvent<F> & Pick<Turn, 'reason' | 'text'>> {
  let text = '';
  for await (const event of events) {
    signal?.throwIfAborted();
    if (!EVENT_TYPES.includes(event?.type)) throw new TypeError('runTurn takes the events of decodeStream');
    if (event.type === 'text') text += event.text;
    if (event.type === 'text-cancelled') text = '';
    if (event.type !== 'finish') plan.push(event);
    warnIfRejected(onEvent?.(event), 'onEvent');
    if (event.type === 'finish' && event.reason !== 'dropped') return { ...event, reason: event.reason, text };
  }
  throw new Error('The stream ended before the model finished its message, so nothing was run');
}

function describeBlocks(blocks: TurnResult[]): string {
  const heading = (index: number): string => (blocks.length > 1 ? `Result of block ${index + 1}:` : 'Result:');
  return blocks.map(({ text }, index) => `${heading(index)}\n${text}`).join('\n\n');
}

/**
 * Runs the calls and cells of one model message, and gives the messages to send next. Safe calls launch while the
 * message streams, and nothing is written before it ends. Rejects, with nothing left running, if the stream fails.
 */
export async function runTurn<F extends Format>(
  events: Source<F>,
  repl: Repl,
  options: TurnOptions<F> = {},
): Promise<Turn<F>> {
  checkTurnArguments(repl, options);
  const { signal } = options;
  const plan = new Plan(repl, options);
  let listener: Disposable | undefined;
  // A stalled stream must not keep an aborted turn waiting.
  const aborted = new Promise<never>((_resolve, reject) => {
    listener =
      signal &&
      addAbortListener(signal, () => {
        plan.abort();
        reject(signal.reason);
      });
  });

  try {
    const { format, messages, text, reason, rawReason, usage } = await Promise.race([
      read(events, plan, options),
      aborted,
    ]);
    signal?.throwIfAborted();
    plan.end(reason === 'length' || reason === 'other');
    const results = await plan.run();
    const calls = results.filter((result) => plan.isCall(result));
    const blocks = describeBlocks(results.filter((result) => !plan.isCall(result)));
    const reply = results.length > 0 ? providerFor(format).reply(messages, calls, blocks) : [];
    return { messages: [...messages, ...reply], results, text, reason, rawReason, usage };
  } catch (error) {
    plan.abort();
    throw error;
  } finally {
    listener?.[Symbol.dispose]();
  }
}
