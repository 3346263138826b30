// The loop of docs/providers.md on each official client. clients.test.ts both runs and type-checks this file.
import Anthropic from '@anthropic-ai/sdk';
import { type Content, GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
import type { Repl } from '../../src/types.js';
import { decodeStream, runTurn, toolDefinitions } from '../../src/providers/index.js';

const apiKey = 'none';
const model = 'scripted';
const question = 'How high is the tide?';

/** `variant` picks the client's other way to stream: its `stream()` helper, or Vertex AI. */
type Exchange = (url: string, repl: Repl, variant: boolean) => Promise<string>;

export const exchanges: Record<string, Exchange> = {
  async 'openai-chat'(baseURL, repl, variant) {
    const format = 'openai-chat';
    const { completions } = new OpenAI({ baseURL, apiKey }).chat;
    const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: 'user', content: question }];
    for (;;) {
      const request = { model, messages, ...toolDefinitions(repl, { format }) };
      const stream = variant ? completions.stream(request) : await completions.create({ ...request, stream: true });
      const turn = await runTurn(decodeStream(stream, { format }), repl);
      messages.push(...turn.messages);
      if (turn.results.length === 0) return turn.text;
    }
  },

  async 'openai-responses'(baseURL, repl, variant) {
    const format = 'openai-responses';
    const { responses } = new OpenAI({ baseURL, apiKey });
    const input: OpenAI.Responses.ResponseInput = [{ role: 'user', content: question }];
    for (;;) {
      const request = { model, input, ...toolDefinitions(repl, { format }) };
      const stream = variant ? responses.stream(request) : await responses.create({ ...request, stream: true });
      const turn = await runTurn(decodeStream(stream, { format }), repl);
      input.push(...turn.messages);
      if (turn.results.length === 0) return turn.text;
    }
  },

  async anthropic(baseURL, repl, variant) {
    const format = 'anthropic';
    const client = new Anthropic({ baseURL, apiKey });
    const messages: Anthropic.MessageParam[] = [{ role: 'user', content: question }];
    for (;;) {
      const request = { model, max_tokens: 1024, messages, ...toolDefinitions(repl, { format }) };
      const stream = variant
        ? client.messages.stream(request)
        : await client.messages.create({ ...request, stream: true });
      const turn = await runTurn(decodeStream(stream, { format }), repl);
      messages.push(...turn.messages);
      if (turn.results.length === 0) return turn.text;
    }
  },

  async gemini(baseUrl, repl, vertex) {
    const format = 'gemini';
    const { models } = new GoogleGenAI({ apiKey, vertexai: vertex, httpOptions: { baseUrl } });
    const contents: Content[] = [{ role: 'user', parts: [{ text: question }] }];
    for (;;) {
      const config = toolDefinitions(repl, { format, vertex });
      const stream = await models.generateContentStream({ model, contents, config });
      const turn = await runTurn(decodeStream(stream, { format }), repl);
      contents.push(...turn.messages);
      if (turn.results.length === 0) return turn.text;
    }
  },
};
