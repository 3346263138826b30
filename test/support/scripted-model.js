// A stand-in for a model that calls tools: the model server, streaming whatever a script says.
import { setTimeout as sleep } from 'node:timers/promises';
import { serveModel } from './model-server.js';

/** @import { ChatRequest, ModelReply, ModelServer } from './model-server.js' */

/**
 * @typedef {object} ScriptedCall
 * @property {string} tool
 * @property {object | string} input An object, or raw JSON.
 * @property {() => unknown} [pause] Awaited before the call's last token.
 * @property {'drop' | 'error' | 'length'} [ending] Ends the reply before that token: `drop` cuts the connection,
 *   `error` sends a server error, and `length` is the token limit.
 */

/** @typedef {(string | ScriptedCall)[]} ScriptedReply */

const CHARS_PER_TOKEN = 4;
const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

/**
 * @param {(request: ChatRequest) => ScriptedReply | Promise<ScriptedReply>} script Gives one reply's text and calls.
 * @returns {Promise<ModelServer & { requests: ChatRequest[] }>}
 */
export async function startScriptedModel(script, { tokenMs = 0 } = {}) {
  /** @type {ChatRequest[]} */
  const requests = [];
  let calls = 0;

  /** @type {(parts: ScriptedReply, reply: ModelReply) => Promise<void>} */
  async function play(parts, reply) {
    let index = 0;
    for (const part of parts) {
      if (typeof part === 'string') {
        reply.write(part);
        continue;
      }
      const { tool, input, pause, ending } = part;
      reply.delta({
        tool_calls: [{ index, id: `call_${++calls}`, type: 'function', function: { name: tool, arguments: '' } }],
      });
      const text = typeof input === 'string' ? input : JSON.stringify(input);
      /** @type {(token: string) => void} */
      const write = (token) => reply.delta({ tool_calls: [{ index, function: { arguments: token } }] });
      const body = text.slice(0, -1);
      for (let at = 0; at < body.length; at += CHARS_PER_TOKEN) {
        write(body.slice(at, at + CHARS_PER_TOKEN));
        if (tokenMs) await sleep(tokenMs);
      }
      await pause?.();
      if (ending === 'drop') return reply.fail(500, 'The connection was cut');
      if (ending === 'length') return reply.end(USAGE, 'length');
      if (ending === 'error') {
        reply.event({ error: { message: 'The server is overloaded', type: 'server_error', code: 503 } });
        return reply.close();
      }
      write(text.slice(-1));
      index++;
    }
    reply.end(USAGE, index > 0 ? 'tool_calls' : 'stop');
  }

  const server = await serveModel(async (request, reply) => {
    requests.push(request);
    await play(await script(request), reply);
  });
  return { ...server, requests };
}

/**
 * The text of the tool results in a request.
 * @param {ChatRequest} request
 */
export function toolResults({ messages }) {
  return messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
}
