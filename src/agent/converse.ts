// One agent's turns, from the question to the answer.
import { warnIfRejected } from '../common/awaitable.js';
import type { Repl } from '../index.js';
import { ImagePicker, WEB_IMAGES } from '../providers/images.js';
import { runTurn, type Turn } from '../providers/index.js';
import { sentAtOnce, type ChatEvents } from './chat.js';
import type { Message } from './messages.js';
import { filledWindow, isWindowFull, mayBeTheRequest } from './overflow.js';
import { ANSWER_DROPPED, cutShort, EMPTY, LAST_TURN } from './prompt.js';
import { type Round, Transcript } from './transcript.js';
import type { AskEvent } from './types.js';

export interface Conversation {
  /** The first request goes out while the REPL is starting, which takes a while in some languages. */
  starting: Promise<Repl>;
  /** The variable in which a cell leaves the answer. */
  answerName: string;
  systemPrompt: string;
  firstMessage: string;
  maxTurns: number;
  signal: AbortSignal;
  /** Called once for each turn, however many requests that takes. It throws if the turn may not be taken. */
  beforeTurn(): void;
  reply(messages: Message[]): ChatEvents;
  onEvent?: (event: AskEvent) => void;
}

const isWhole = ({ reason }: Turn): boolean => reason === 'stop' || reason === 'tool-calls';

function tell({ onEvent }: Conversation, type: 'text' | 'result' | 'note', text: string): void {
  warnIfRejected(onEvent?.({ type, text }), 'onEvent');
}

function makeRoom(conversation: Conversation, transcript: Transcript): boolean {
  const shrunk = transcript.shrink();
  if (shrunk) tell(conversation, 'note', "The model's window was full, so earlier text was cut");
  return shrunk;
}

/** Gets one reply and runs its cells. A request that fails has run nothing, so it can be mended and sent again. */
async function takeTurn(conversation: Conversation, transcript: Transcript, closing: string[]): Promise<Turn> {
  const { starting, signal, reply } = conversation;
  for (;;) {
    const events = sentAtOnce(reply(transcript.messages(closing)));
    const repl = await starting;
    try {
      return await runTurn(events, repl, {
        fences: true,
        signal,
        onEvent(event) {
          if (event.type === 'text') tell(conversation, 'text', event.text);
          if (event.type === 'text-cancelled') tell(conversation, 'note', 'That was thinking');
        },
      });
    } catch (error) {
      signal.throwIfAborted();
      if (isWindowFull(error) && makeRoom(conversation, transcript)) continue;
      if (!mayBeTheRequest(error) || !transcript.dropRefusedImages()) throw error;
      tell(conversation, 'note', 'The request failed, and is sent again with fewer images');
    }
  }
}

function roundOf(turn: Turn): Round {
  const { text, results, reason, rawReason, discarded } = turn;
  // Each result's text already has a note on any attachment that this leaves out.
  const picker = new ImagePicker({ types: WEB_IMAGES });
  const notes: string[] = [];
  if (!isWhole(turn)) notes.push(cutShort(rawReason ?? reason));
  else if (results.length === 0) notes.push(EMPTY);
  return {
    reply: discarded ? '' : text,
    outputs: results.map((result, index) => `Result of cell ${index + 1}:\n${result.text}`),
    images: results.flatMap(({ attachments }) => picker.pick(attachments).images),
    notes,
  };
}

export async function converse(conversation: Conversation): Promise<string> {
  const { starting, answerName, systemPrompt, firstMessage, maxTurns, signal, beforeTurn } = conversation;
  const transcript = new Transcript(systemPrompt, firstMessage);
  let previous: Turn | undefined;
  for (let number = 1; number <= maxTurns; number++) {
    beforeTurn();
    const turn = await takeTurn(conversation, transcript, number === maxTurns ? [LAST_TURN] : []);
    signal.throwIfAborted();
    const { text, results } = turn;
    if (results.length === 0 && isWhole(turn) && text.trim()) return text.trim();
    for (const result of results) tell(conversation, 'result', result.text);
    if (!isWhole(turn)) tell(conversation, 'note', `The reply was cut short (${turn.rawReason})`);

    const round = roundOf(turn);
    const repl = await starting;
    const answer = await repl.get(answerName);
    if (typeof answer === 'string') {
      if (isWhole(turn) && results.every(({ ok }) => ok)) return answer;
      await repl.set(answerName, undefined);
      if (isWhole(turn)) round.notes.push(ANSWER_DROPPED);
    }
    if (filledWindow(turn, previous)) makeRoom(conversation, transcript);
    transcript.add(round);
    previous = turn;
  }
  const why = previous && !isWhole(previous) ? `. Its last reply was cut short (${previous.rawReason})` : '';
  throw new Error(`The agent gave no answer in ${maxTurns} ${maxTurns === 1 ? 'turn' : 'turns'}${why}`);
}
