// The simulated server: scripted words, at the pace of the engine model, over real HTTP.
import type { LanguageName } from '../../../src/index.js';
import { type ChatRequest, type ModelReply, type ModelServer, serveModel } from '../../../test/support/model-server.js';
import { CHARS_PER_TOKEN, Engine, type EngineModel, type EngineRequest } from './engine.js';
import { CHILD_QUESTION } from './scripts/turns.js';
import { childTurns } from './styles.js';
import type { SubModel } from './sub-model.js';

/** What the two models will say in one run. */
export interface Script {
  /** Default: JavaScript. */
  language?: LanguageName;
  turns: readonly string[];
  subModel: SubModel;
}

/** Only the root's words are read as they come, so the sub-model sends fewer and longer chunks. */
const CHUNK_TOKENS = { root: 1, sub: 64 };

function rootReply({ messages }: ChatRequest, script: Script): string {
  const turns = messages[1]?.content.includes(CHILD_QUESTION) ? childTurns(script.language) : script.turns;
  const turn = turns[messages.filter(({ role }) => role === 'assistant').length];
  if (turn === undefined)
    throw new Error(`The script has no more turns. The last one gave: ${messages.at(-1)?.content}`);
  return turn;
}

/** Starts an engine. The function that it returns opens an endpoint for one run, and all of those share the engine. */
export function startEngine(model: EngineModel): (script: Script) => Promise<ModelServer> {
  const engine = new Engine(model);
  let timer: NodeJS.Timeout | undefined;

  function update(change?: () => void): void {
    engine.advance(performance.now());
    change?.();
    clearTimeout(timer);
    if (engine.next() < Infinity) timer = setTimeout(update, Math.ceil(engine.next() - engine.now));
  }

  function respond(chat: ChatRequest, reply: ModelReply, script: Script): void {
    const model = chat.model === 'root' ? 'root' : 'sub';
    // The messages before the last are in the prefix cache.
    const prompt = chat.messages.at(-1)!.content;
    const text = model === 'root' ? rootReply(chat, script) : script.subModel(prompt, chat.temperature ?? 0);
    const size = CHUNK_TOKENS[model] * CHARS_PER_TOKEN;
    const marks = Array.from({ length: Math.ceil(text.length / size) }, (_, i) =>
      Math.min((i + 1) * size, text.length),
    );
    const promptChars = chat.messages.reduce((sum, { content }) => sum + content.length, 0);
    const usage = {
      prompt_tokens: Math.ceil(promptChars / CHARS_PER_TOKEN),
      completion_tokens: Math.ceil(text.length / CHARS_PER_TOKEN),
    };
    const request: EngineRequest = {
      model,
      promptChars: prompt.length,
      marks,
      onMark(index) {
        reply.write(text.slice(index * size, marks[index]));
        if (index === marks.length - 1) reply.end(usage);
      },
    };
    update(() => engine.submit(request));
    reply.signal.addEventListener('abort', () => update(() => engine.cancel(request)));
  }

  return (script) => serveModel((chat, reply) => respond(chat, reply, script));
}
