// A model is a function from the messages so far to a stream of Chat Completions chunks.
import { setTimeout as sleep } from 'node:timers/promises';

const TOKEN_MS = 10;

const SEARCH = `def best_move():
    beam = [[]]
    for depth in range(3):
        paths = [path + [step] for path in beam for step in ["up", "down", "left", "right"]]
        scores = [evaluate(moves=path)["score"] for path in paths]
        beam = [path for score, path in sorted(zip(scores, paths), reverse=True)[:3]]
    return beam[0][0]
`;
const PLAY = `for turn in range(3):
    if look()["outcome"] != "playing":
        break
    move(direction=best_move())
print(look()["outcome"])`;

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

/** Writes a search, and then has it play three moves in each reply. */
export async function* scripted(messages) {
  const isFirst = !messages.some(({ role }) => role === 'assistant');
  const reply = `\`\`\`python\n${isFirst ? SEARCH : ''}${PLAY}\n\`\`\``;
  for (const content of reply.match(/.{1,4}/gs)) yield await sleep(TOKEN_MS, chunk({ content }));
  yield chunk({}, 'stop');
}

export async function live(baseURL, model) {
  const { default: OpenAI } = await import('openai');
  const { completions } = new OpenAI({ baseURL, apiKey: process.env.OPENAI_API_KEY ?? 'none' }).chat;
  return async function* (messages) {
    yield* await completions.create({ model, messages, stream: true });
  };
}

/** A live model would not write the same twice. So `record` asks it, and `replay` gives its replies again, at its pace. */
export function recorded(model) {
  const replies = [];
  return {
    async *record(messages) {
      const [start, chunks] = [performance.now(), []];
      replies.push(chunks);
      for await (const each of model(messages)) {
        chunks.push([performance.now() - start, each]);
        yield each;
      }
    },
    async *replay() {
      const start = performance.now();
      for (const [ms, each] of replies.shift() ?? [[0, chunk({}, 'stop')]]) {
        const waitMs = start + ms - performance.now();
        yield waitMs >= 1 ? await sleep(waitMs, each) : each;
      }
    },
  };
}
