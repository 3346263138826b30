// The model server of the tests, benchmarks and examples. It listens on loopback and speaks OpenAI's chat
// completions API. It is JavaScript so that the examples run with plain `node`.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * @typedef {{ model: string, messages: { role: string, content: string }[], temperature?: number, stream?: boolean }} ChatRequest
 * @typedef {{ prompt_tokens: number, completion_tokens: number, total_tokens?: number }} Usage
 * @typedef {{ baseURL: string, close(): void }} ModelServer
 */

/**
 * @typedef {object} ModelReply
 * @property {AbortSignal} signal Aborts when the reply is over, or the client has gone.
 * @property {(text: string) => void} write Sends text.
 * @property {(delta: object) => void} delta Sends any delta, such as a part of a tool call.
 * @property {(usage?: Usage, reason?: string) => void} end Finishes the message and the response.
 * @property {(status: number, message: string, headers?: Record<string, string>) => void} fail
 *   Answers with an error, or cuts the connection if the stream has begun.
 * @property {(data: object, name?: string) => void} event Sends an event as it is, for errors and for other APIs.
 * @property {() => void} close Ends the response with no further event.
 */

/**
 * @param {import('node:http').ServerResponse} response
 * @returns {ModelReply}
 */
function replyTo(response) {
  const closed = new AbortController();
  response.on('close', () => closed.abort('closed'));

  /** @type {ModelReply['event']} */
  const event = (data, name) => {
    if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`${name ? `event: ${name}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
  };
  /** @type {(fields: object) => void} */
  const chunk = (fields) => event({ id: 'scripted', object: 'chat.completion.chunk', ...fields });
  /** @type {(delta: object, reason?: string) => void} */
  const choice = (delta, reason) => chunk({ choices: [{ index: 0, delta, finish_reason: reason ?? null }] });

  return {
    signal: closed.signal,
    event,
    delta: (delta) => choice(delta),
    write: (content) => choice({ content }),
    end(usage, reason = 'stop') {
      choice({}, reason);
      if (usage) chunk({ choices: [], usage });
      response.end('data: [DONE]\n\n');
    },
    fail(status, message, headers) {
      if (response.headersSent) return void response.destroy();
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(JSON.stringify({ error: { message } }));
    },
    close: () => void response.end(),
  };
}

/**
 * For a client that did not ask for a stream: the text is kept until the end, and sent as one completion.
 * @param {import('node:http').ServerResponse} response
 * @param {string} model
 * @returns {Pick<ModelReply, 'write' | 'end'>}
 */
function inOnePiece(response, model) {
  let content = '';
  return {
    write: (text) => void (content += text),
    end(usage, reason = 'stop') {
      const choices = [{ index: 0, message: { role: 'assistant', content }, finish_reason: reason }];
      response.writeHead(200, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ id: 'scripted', object: 'chat.completion', model, choices, usage }));
    },
  };
}

/**
 * Starts a server that hands each request to `respond`. If that throws, the reply fails with status 400.
 * @param {(request: ChatRequest, reply: ModelReply) => unknown} respond
 * @returns {Promise<ModelServer>}
 */
export async function serveModel(respond) {
  const server = createServer((request, response) => {
    const reply = replyTo(response);
    json(request)
      .then((body) => {
        const chat = /** @type {ChatRequest} */ (body);
        if (reply.signal.aborted) return undefined;
        return respond(chat, chat.stream ? reply : { ...reply, ...inOnePiece(response, chat.model) });
      })
      .catch((error) => reply.fail(400, error.message));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { baseURL: `http://127.0.0.1:${port}/v1`, close: () => server.close().closeAllConnections() };
}
