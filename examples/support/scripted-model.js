// A stand-in for a model: an OpenAI-compatible server on loopback that streams whatever its script says.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const CHARS_PER_TOKEN = 4;

/**
 * `script(request)` returns the parts of one reply. A part is text, or a call: `{ tool, input }`, where `input` is an
 * object or raw JSON. A call may also have `pause`, which is awaited before its last token, and `ending`, which ends the
 * reply there: `drop` cuts the connection, `error` sends a server error, and `length` is the token limit.
 */
export async function startScriptedModel(script, { tokenMs = 0 } = {}) {
  const requests = [];
  let calls = 0;

  async function reply(parts, response) {
    const event = (data) => response.write(`data: ${JSON.stringify(data)}\n\n`);
    const send = (delta, reason = null, more = {}) =>
      event({ id: 'scripted', model: 'scripted', choices: [{ index: 0, delta, finish_reason: reason }], ...more });
    const finish = (reason) => {
      send({}, reason, { usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } });
      response.end('data: [DONE]\n\n');
    };

    let index = 0;
    for (const part of parts) {
      if (typeof part === 'string') {
        send({ content: part });
        continue;
      }
      const { tool, input, pause, ending } = part;
      send({
        tool_calls: [{ index, id: `call_${++calls}`, type: 'function', function: { name: tool, arguments: '' } }],
      });
      const text = typeof input === 'string' ? input : JSON.stringify(input);
      const write = (token) => send({ tool_calls: [{ index, function: { arguments: token } }] });
      const body = text.slice(0, -1);
      for (let at = 0; at < body.length; at += CHARS_PER_TOKEN) {
        write(body.slice(at, at + CHARS_PER_TOKEN));
        if (tokenMs) await sleep(tokenMs);
      }
      await pause?.();
      if (ending === 'drop') return response.destroy();
      if (ending === 'length') return finish('length');
      if (ending === 'error') {
        event({ error: { message: 'The server is overloaded', type: 'server_error', code: 503 } });
        return response.end();
      }
      write(text.slice(-1));
      index++;
    }
    finish(index > 0 ? 'tool_calls' : 'stop');
  }

  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push(body);
    const parts = await script(body);
    await reply(parts, response.writeHead(200, { 'content-type': 'text/event-stream' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** The text of the tool results in a request. */
export function toolResults({ messages }) {
  return messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
}
