// Turns the results of a message's steps into the messages to send next.
import { ImagePicker } from './images.js';
import type { Answer, Provider } from './provider.js';
import type { TurnResult } from './types.js';
import type { Format, Message } from './wire-types.js';

interface Outcomes {
  results: TurnResult[];
  /** Whether a result answers a call, and not a fenced block. */
  isCall(result: TurnResult): boolean;
  images: boolean;
}

function describeBlocks(blocks: Answer[]): string {
  const heading = (index: number): string => (blocks.length > 1 ? `Result of block ${index + 1}:` : 'Result:');
  return blocks.map(({ text }, index) => `${heading(index)}\n${text}`).join('\n\n');
}

/** Gives `said` with its answers, and the results with a note on each attachment that could not be sent. */
export function replyTo<F extends Format>(
  provider: Provider<F>,
  said: Message<F>[],
  outcomes: Outcomes,
): { messages: Message<F>[]; results: TurnResult[] } {
  if (outcomes.results.length === 0) return { messages: said, results: [] };
  const picker = new ImagePicker(outcomes.images && !provider.awaitsProgram?.(said) ? provider.images : undefined);
  const calls: Answer[] = [];
  const blocks: Answer[] = [];
  const results = outcomes.results.map((result) => {
    const { images, notes } = picker.pick(result.attachments);
    const text = [result.text, ...notes].join('\n').toWellFormed();
    (outcomes.isCall(result) ? calls : blocks).push({ id: result.id, ok: result.ok, text, images });
    return { ...result, text };
  });
  const rest = { text: describeBlocks(blocks), images: blocks.flatMap(({ images }) => images) };
  return { messages: provider.reply(said, calls, rest), results };
}
