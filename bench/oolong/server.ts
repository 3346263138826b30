// A loopback server that speaks the streaming half of OpenAI's chat completions API.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import OpenAI from 'openai';

export interface ChatRequest {
  model: string;
  messages: { role: string; content: string }[];
  temperature?: number;
}

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
}

export interface Reply {
  /** Aborts when the reply is over, or the client has gone. */
  signal: AbortSignal;
  write(text: string): void;
  end(usage?: Usage, reason?: string): void;
  fail(status: number, message: string): void;
}

export interface Server {
  baseURL: string;
  close(): void;
}

function replyTo(response: ServerResponse): Reply {
  const closed = new AbortController();
  response.on('close', () => closed.abort('closed'));
  const send = (chunk: object): void => {
    if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`data: ${JSON.stringify({ object: 'chat.completion.chunk', ...chunk })}\n\n`);
  };
  return {
    signal: closed.signal,
    write: (content) => send({ choices: [{ index: 0, delta: { content }, finish_reason: null }] }),
    end(usage, reason = 'stop') {
      send({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
      if (usage) send({ choices: [], usage });
      response.end('data: [DONE]\n\n');
    },
    fail(status, message) {
      if (response.headersSent) response.destroy();
      else
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }));
    },
  };
}

export async function serve(respond: (request: ChatRequest, reply: Reply) => unknown): Promise<Server> {
  const server = createServer((request, response) => {
    const reply = replyTo(response);
    json(request)
      .then((body) => reply.signal.aborted || respond(body as ChatRequest, reply))
      .catch((error: Error) => reply.fail(400, error.message));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}

export const clientFor = ({ baseURL }: Server): OpenAI => new OpenAI({ baseURL, apiKey: 'unused' });
