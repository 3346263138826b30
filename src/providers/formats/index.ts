import type { Provider } from '../provider.js';
import type { Format } from '../wire-types.js';
import { anthropic } from './anthropic.js';
import { gemini } from './gemini.js';
import { openaiChat } from './openai-chat.js';
import { openaiResponses } from './openai-responses.js';

const PROVIDERS: { [F in Format]: Provider<F> } = {
  'openai-chat': openaiChat,
  'openai-responses': openaiResponses,
  anthropic,
  gemini,
};

export function providerFor<F extends Format>(format: F): Provider<F> {
  if (Object.hasOwn(PROVIDERS, format)) return PROVIDERS[format];
  throw new TypeError(`format must be one of ${Object.keys(PROVIDERS).join(', ')}, but it is ${String(format)}`);
}
