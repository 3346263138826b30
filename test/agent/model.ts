// A scripted model behind the real `openai` client.
import { beforeAll, onTestFinished } from 'vitest';
import { clientFor } from '../../bench/oolong/client.js';
import { createRepl, tool } from '../../src/index.js';
import { type ChatRequest, type ModelReply, serveModel } from '../support/model-server.js';

/** A string is sent whole. A function that returns nothing has taken charge of the reply. */
type Step = string | ((reply: ModelReply, prompt: string) => unknown);

export const cell = (code: string) => `\`\`\`repl\n${code}\n\`\`\`\n`;

/** One standing REPL saves each test of a file from starting the sandbox processes. */
export function holdSandbox() {
  beforeAll(async () => {
    const repl = await createRepl({ tools: { idle: tool({ effect: 'pure', execute() {} }) } });
    return () => repl.dispose();
  });
}

export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

/** `agents` has each agent's turns, by its question. The last turn repeats. */
export async function startModel(agents: Record<string, Step[]>, sub: Step = (_, prompt) => prompt.toUpperCase()) {
  const requests: ChatRequest[] = [];
  const running = new Set<ModelReply>();
  const server = await serveModel(async (request, reply) => {
    requests.push(request);
    running.add(reply);
    reply.signal.addEventListener('abort', () => running.delete(reply));
    const { messages } = request;
    let step = sub;
    if (messages[0].role === 'system') {
      const turns = agents[/Question: (.*)/.exec(messages[1].content)![1]];
      step = turns[messages.length / 2 - 1] ?? turns.at(-1);
    }
    const text = typeof step === 'string' ? step : await step(reply, messages.at(-1)!.content);
    if (typeof text !== 'string') return;
    reply.write(text);
    reply.end({ prompt_tokens: 100, completion_tokens: 10 });
  });
  onTestFinished(server.close);
  return {
    baseURL: server.baseURL,
    options: { client: clientFor(server), model: 'root', subModel: 'sub' },
    requests,
    running,
    /** The last message of each request to a model. */
    prompts: (model: string) => requests.filter((r) => r.model === model).map((r) => r.messages.at(-1)!.content),
  };
}
