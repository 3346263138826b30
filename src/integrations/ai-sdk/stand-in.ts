import { randomUUID } from 'node:crypto';
import { simulateReadableStream, type LanguageModel } from 'ai';

export const STAND_IN_PROVIDER = 'sptc';

/** A model for one step, which makes these calls to one tool and asks no provider. Both majors take version 3. */
export function standIn(toolName: string, inputs: object[]): LanguageModel {
  const content = inputs.map((input) => ({
    type: 'tool-call' as const,
    toolCallId: randomUUID(),
    toolName,
    input: JSON.stringify(input),
  }));
  const ending = {
    finishReason: { unified: 'tool-calls' as const, raw: undefined },
    usage: {
      inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 0, text: 0, reasoning: 0 },
    },
  };
  const chunks = [...content, { type: 'finish' as const, ...ending }];
  return {
    specificationVersion: 'v3',
    provider: STAND_IN_PROVIDER,
    modelId: toolName,
    // Otherwise the SDK would download the conversation's files for it.
    supportedUrls: { '*/*': [/./] },
    doGenerate: async () => ({ content, warnings: [], ...ending }),
    doStream: async () => ({
      stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }),
    }),
  };
}
