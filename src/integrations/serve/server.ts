// JSON-RPC 2.0 in both directions, one message to a line. No message, however wrong, ends the server.
import type { Writable } from 'node:stream';
import {
  createJSONRPCErrorResponse,
  isJSONRPCID,
  isJSONRPCRequest,
  isJSONRPCResponse,
  JSONRPCClient,
  JSONRPCErrorCode,
  JSONRPCServer,
  type JSONRPCResponse,
} from 'json-rpc-2.0';
import { createValidator } from '../../common/validation.js';
import type { Tracer } from '../../index.js';
import { readLines } from './lines.js';
import { MAX_MESSAGE_BYTES, SCHEMAS, type Method } from './params.js';
import { createConnection, type Connection } from './methods.js';

export interface ServeOptions {
  input: AsyncIterable<Buffer>;
  output: Writable;
  /** Told of a failed notification, which JSON-RPC gives no way to answer. */
  warn(message: string): void;
  trace?: Tracer;
  /** Told whenever a message begins to be answered while no other is, and whenever the last has been answered. */
  onBusy?(busy: boolean): void;
}

type Reply = JSONRPCResponse | JSONRPCResponse[];

const { ParseError, InvalidRequest, InvalidParams } = JSONRPCErrorCode;
const SERVER_ERROR = -32000;

function createDispatcher({ methods }: Connection, warn: ServeOptions['warn']): JSONRPCServer {
  const server = new JSONRPCServer({ errorListener() {} });
  server.mapErrorToJSONRPCErrorResponse = (id, error: Error) => {
    const misuse = error instanceof TypeError || error instanceof RangeError;
    return createJSONRPCErrorResponse(id, misuse ? InvalidParams : SERVER_ERROR, error.message);
  };
  for (const method of Object.keys(methods) as Method[]) {
    const validate = createValidator(SCHEMAS[method]);
    server.addMethod(method, async (params) => methods[method]((await validate(params)) as never));
  }
  server.applyMiddleware(async (next, request) => {
    if (request.id !== undefined) return next(request);
    const answer = await server.receive({ ...request, id: null });
    if (answer?.error) warn(`${request.method}: ${answer.error.message}`);
    return null;
  });
  return server;
}

/** Serves one host until its input ends, then disposes its REPLs. */
export async function serve({ input, output, warn, trace, onBusy }: ServeOptions): Promise<void> {
  const send = (message: unknown): void => void output.write(`${JSON.stringify(message)}\n`);
  const host = new JSONRPCClient(send);
  const connection = createConnection(host, trace);
  const dispatcher = createDispatcher(connection, warn);

  async function answer(message: unknown): Promise<JSONRPCResponse | null> {
    const fields: Record<string, unknown> = Object(message);
    const id = isJSONRPCID(fields.id) ? fields.id : null;
    if (isJSONRPCRequest(fields) && typeof fields.method === 'string' && id === (fields.id ?? null)) {
      return dispatcher.receive(fields);
    }
    if (fields.method !== undefined || (id === null && !isJSONRPCResponse(fields))) {
      return createJSONRPCErrorResponse(id, InvalidRequest, 'Not a JSON-RPC 2.0 message');
    }
    // It is an answer, however it is written, and its call must end. An error sent back would go under the server's
    // own id, which the host would take for one of its own. A tool that returns nothing often leaves `result` out.
    host.receive({ ...(fields.error === undefined && { result: null }), ...fields } as JSONRPCResponse);
    return null;
  }

  /** An answer may be too long for a string, and its request must still end. */
  function respond(reply: Reply): void {
    try {
      send(reply);
    } catch (error) {
      const message = `The answer cannot be sent: ${(error as Error).message}`;
      const refuse = ({ id }: JSONRPCResponse): unknown => createJSONRPCErrorResponse(id, SERVER_ERROR, message);
      send(Array.isArray(reply) ? reply.map(refuse) : refuse(reply));
    }
  }

  async function receive(line: string): Promise<Reply | null> {
    let message: unknown;
    try {
      message = JSON.parse(line);
    } catch (error) {
      return createJSONRPCErrorResponse(null, ParseError, (error as Error).message);
    }
    if (!Array.isArray(message) || message.length === 0) return answer(message);
    const answers = (await Promise.all(message.map(answer))).filter((one) => one !== null);
    return answers.length > 0 ? answers : null;
  }

  let unanswered = 0;
  try {
    for await (const line of readLines(input, MAX_MESSAGE_BYTES)) {
      if (line === undefined) {
        send(createJSONRPCErrorResponse(null, InvalidRequest, `A message is limited to ${MAX_MESSAGE_BYTES} bytes`));
      } else if (line.trim()) {
        // Not awaited: a running cell needs the host's later messages, which hold its tools' results.
        if (unanswered++ === 0) onBusy?.(true);
        void receive(line).then((reply) => {
          if (reply) respond(reply);
          if (--unanswered === 0) onBusy?.(false);
        });
      }
    }
  } finally {
    const closing = connection.close();
    host.rejectAllPendingRequests('The host has closed the connection');
    await closing;
  }
}
