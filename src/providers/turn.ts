import { addAbortListener } from 'node:events';
import { warnIfRejected } from '../common/awaitable.js';
import type { Repl } from '../types.js';
import { providerFor } from './formats/index.js';
import { checkTurnArguments } from './arguments.js';
import { Plan } from './plan.js';
import { replyTo } from './reply.js';
import type { Format } from './wire-types.js';
import type { FinishEvent, StreamEvent, Turn, TurnOptions } from './types.js';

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
  const { signal, images = true } = options;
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
    const ending = await Promise.race([read(events, plan, options), aborted]);
    const { format, messages, text, reason, rawReason, discarded, usage, container } = ending;
    signal?.throwIfAborted();
    if (discarded) plan.abort();
    else plan.end(reason === 'length' || reason === 'other');
    const results = discarded ? [] : await plan.run();
    const reply = replyTo(providerFor(format), messages, { results, images, isCall: (result) => plan.isCall(result) });
    return {
      ...reply,
      text,
      reason,
      rawReason,
      usage,
      ...(discarded && { discarded }),
      ...(container && { container }),
    };
  } catch (error) {
    plan.abort();
    throw error;
  } finally {
    listener?.[Symbol.dispose]();
  }
}
