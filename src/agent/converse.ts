// One agent's turns, from the question to the answer.
import { warnIfRejected } from '../common/awaitable.js';
import type { Repl } from '../index.js';
import { runTurn } from '../providers/index.js';
import { sentAtOnce, type ChatEvents } from './chat.js';
import { ANSWER_DROPPED, LAST_TURN, UNFINISHED } from './prompt.js';
import type { AskEvent, ChatMessage } from './types.js';

export interface Conversation {
  /** The first request goes out while the REPL is starting, which takes a while in some languages. */
  starting: Promise<Repl>;
  /** The variable in which a cell leaves the answer. */
  answerName: string;
  systemPrompt: string;
  firstMessage: string;
  maxTurns: number;
  signal: AbortSignal;
  reply(messages: ChatMessage[]): ChatEvents;
  onEvent?: (event: AskEvent) => void;
}

export async function converse({
  starting,
  answerName,
  systemPrompt,
  firstMessage,
  maxTurns,
  signal,
  reply,
  onEvent,
}: Conversation): Promise<string> {
  const messages: ChatMessage[] = [{ role: 'system', content: systemPrompt }];
  let next = [firstMessage];
  for (let turn = 1; turn <= maxTurns; turn++) {
    if (turn === maxTurns) next.push(LAST_TURN);
    messages.push({ role: 'user', content: next.join('\n\n') });
    const events = sentAtOnce(reply([...messages]));
    const repl = await starting;
    const { text, results, reason } = await runTurn(events, repl, {
      fences: true,
      signal,
      onEvent: (event) => event.type === 'text' && onEvent?.({ type: 'text', text: event.text }),
    });
    signal.throwIfAborted();
    if (results.length === 0 && reason !== 'length' && text.trim()) return text.trim();

    for (const result of results) warnIfRejected(onEvent?.({ type: 'result', text: result.text }), 'onEvent');
    messages.push({ role: 'assistant', content: text });
    next =
      results.length > 0
        ? results.map((result, index) => `Result of cell ${index + 1}:\n${result.text}`)
        : [UNFINISHED];

    const answer = await repl.get(answerName);
    if (typeof answer !== 'string') continue;
    if (results.every(({ ok }) => ok)) return answer;
    await repl.set(answerName, undefined);
    next.push(ANSWER_DROPPED);
  }
  throw new Error(`The agent gave no answer in ${maxTurns} ${maxTurns === 1 ? 'turn' : 'turns'}`);
}
