// The messages that answer Gemini's calls. The one with the responses may hold nothing else, and only the newer models
// take an image within a response. So text and images follow in a message of their own.
import { afterResults, type Answer, type Shown } from '../provider.js';
import type { GeminiContent, GeminiPart } from '../wire-types.js';

export function reply(said: GeminiContent[], answers: Answer[], rest: Shown): GeminiContent[] {
  const made = said.flatMap(({ parts }) => parts.flatMap(({ functionCall }) => functionCall ?? []));
  const responses = answers.map(({ ok, text }, index): GeminiPart => {
    const { id, name = '' } = made[index]!;
    return { functionResponse: { ...(id && { id }), name, response: { [ok ? 'output' : 'error']: text } } };
  });
  const others = afterResults(answers, rest).flatMap(({ text, images }): GeminiPart[] => [
    { text },
    ...images.map(({ mimeType, base64 }) => ({ inlineData: { mimeType, data: base64 } })),
  ]);
  const filled = [responses, others].filter((parts) => parts.length > 0);
  return [...said, ...filled.map((parts) => ({ role: 'user' as const, parts }))];
}
