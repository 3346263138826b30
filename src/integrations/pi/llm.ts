import type { AgentToolResult, ExtensionContext } from '@earendil-works/pi-coding-agent';
import { ThinkingSplitter } from '../../streaming/thinking.js';
import { textOf } from '../content.js';
import { tool, type Call, type Tool } from '../../index.js';

export type PiUsage = NonNullable<AgentToolResult<unknown>['usage']>;
type Model = NonNullable<ExtensionContext['model']>;

export interface LlmHost {
  context(): ExtensionContext;
  /** `provider/id`, or nothing for the session's model. */
  modelName(): string | undefined;
  onUsage(usage: PiUsage): void;
}

const CONCURRENCY = 8;

/** Adds two usage records, count by count. */
export function addUsage<Counts extends object>(total: Counts | undefined, more: Counts): Counts {
  const sums = Object.entries(more).map(([key, count]) => {
    const before = (total as Record<string, never> | undefined)?.[key];
    return [key, typeof count === 'object' ? addUsage(before, count) : (before ?? 0) + (count ?? 0)];
  });
  return { ...total, ...Object.fromEntries(sums) };
}

function findModel({ model, modelRegistry }: ExtensionContext, name: string | undefined): Model {
  // A model's id may itself hold slashes.
  const [provider = '', ...id] = name?.split('/') ?? [];
  const found = name === undefined ? model : modelRegistry.find(provider, id.join('/'));
  if (!found) throw new Error(`pi has no model ${name ?? 'selected'}: give --repl-model as provider/id`);
  return found;
}

/** Some servers leave a model's thinking in its text, and pi passes that on. */
function withoutThinking(reply: string): string {
  let text = '';
  const splitter = new ThinkingSplitter((event) => {
    if (event.type === 'text-cancelled') text = '';
    if (event.type === 'text') text += event.text;
  });
  splitter.write(reply);
  splitter.flush();
  return text;
}

/** A sub-model, reached with pi's own providers and credentials. */
export function llmTool(host: LlmHost): Tool {
  return tool({
    effect: 'pure',
    concurrency: CONCURRENCY,
    description: 'Asks a language model. It sees only the prompt, so include the text that it should work on.',
    inputSchema: { type: 'string', description: 'The prompt.' },
    outputSchema: { type: 'string' },
    async execute(prompt: string, { signal }: Call) {
      const context = host.context();
      const messages = [{ role: 'user' as const, content: prompt, timestamp: Date.now() }];
      const model = findModel(context, host.modelName());
      const answer = await context.modelRegistry.streamSimple(model, { messages }, { signal }).result();
      host.onUsage(answer.usage);
      if (answer.stopReason === 'error' || answer.stopReason === 'aborted') throw new Error(answer.errorMessage);
      if (answer.stopReason === 'length') throw new Error('The reply was cut short by the limit on its length.');
      return withoutThinking(textOf(answer.content));
    },
  });
}
