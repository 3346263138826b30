// JSON-RPC 2.0 in both directions, one message to a line. No message, however wrong, ends the server.
import type { Writable } from 'node:stream';
import {
  createJSONRPCErrorResponse,
  isJSONRPCID,
  isJSONRPCRequest,
  isJSONRPCResponse,
  JSONRPCClient,
  JSONRPCErrorCode,
  type JSONRPCResponse,
} from 'json-rpc-2.0';
import type { Tracer } from '../../index.js';
import { namesMethod, readAnswer, SERVER_ERROR } from './answers.js';
import { createDispatcher } from './dispatcher.js';
import { skimLines, Skimmer, type Envelope } from '../envelopes.js';
import { readLines } from '../lines.js';
import { Outbox } from './outbox.js';
import { MAX_MESSAGE_BYTES } from './params.js';
import { createConnection } from './methods.js';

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

const { ParseError, InvalidRequest } = JSONRPCErrorCode;
const TOO_LONG = `A message is limited to ${MAX_MESSAGE_BYTES} bytes`;

/** Serves one host until its input ends, then disposes its REPLs. */
export async function serve({ input, output, warn, trace, onBusy }: ServeOptions): Promise<void> {
  const outbox = new Outbox(output);
  const send = (message: unknown): void => outbox.send(message);
  const host = new JSONRPCClient(send);
  const connection = createConnection(host, outbox, trace);
  const dispatcher = createDispatcher(connection, warn);

  async function answer(message: unknown): Promise<JSONRPCResponse | null> {
    const fields: Record<string, unknown> = Object(message);
    const id = isJSONRPCID(fields.id) ? fields.id : null;
    if (isJSONRPCRequest(fields) && typeof fields.method === 'string' && id === (fields.id ?? null)) {
      return dispatcher.receive(fields);
    }
    if (namesMethod(fields) || (id === null && !isJSONRPCResponse(fields))) {
      return createJSONRPCErrorResponse(id, InvalidRequest, 'Not a JSON-RPC 2.0 message');
    }
    // It is an answer, however it is written, and its call must end. An error sent back would go under the server's
    // own id, which the host would take for one of its own.
    if (id !== null) host.receive(readAnswer(id, fields));
    return null;
  }

  /** An answer may be too long for a string, and its request must still end. */
  function respond(reply: Reply): void {
    try {
      send(reply);
    } catch (error) {
      const message = `The answer cannot be sent: ${(error as Error).message}`;
      const failed = ({ id }: JSONRPCResponse): unknown => createJSONRPCErrorResponse(id, SERVER_ERROR, message);
      send(Array.isArray(reply) ? reply.map(failed) : failed(reply));
    }
  }

  /** Fails the calls that an unreadable line answered, and the requests that it made. Says whether it made any. */
  function refuse(envelopes: Envelope[], code: number, reason: string): boolean {
    for (const { id, isRequest } of envelopes) {
      if (isRequest) send(createJSONRPCErrorResponse(id, code, reason));
      else host.receive(readAnswer(id, { error: `The host's answer could not be read. ${reason}` }));
    }
    return envelopes.some(({ isRequest }) => isRequest);
  }

  async function receive(line: string): Promise<Reply | null> {
    let message: unknown;
    try {
      message = JSON.parse(line);
    } catch (error) {
      const { message: reason } = error as Error;
      const skimmer = new Skimmer();
      skimmer.write(Buffer.from(line));
      return refuse(skimmer.end(), ParseError, reason) ? null : createJSONRPCErrorResponse(null, ParseError, reason);
    }
    if (!Array.isArray(message) || message.length === 0) return answer(message);
    const answers = (await Promise.all(message.map(answer))).filter((one) => one !== null);
    return answers.length > 0 ? answers : null;
  }

  const skimOverlong = skimLines((envelopes) => refuse(envelopes, InvalidRequest, TOO_LONG));
  let unanswered = 0;
  try {
    for await (const line of readLines(input, MAX_MESSAGE_BYTES, skimOverlong)) {
      if (line === undefined) {
        send(createJSONRPCErrorResponse(null, InvalidRequest, TOO_LONG));
      } else if (line.trim()) {
        // Not awaited: a running cell needs the host's later messages, which hold its tools' results.
        if (unanswered++ === 0) onBusy?.(true);
        void receive(line).then((reply) => {
          if (reply) respond(reply);
          if (--unanswered === 0) onBusy?.(false);
        });
      }
      await outbox.took(line?.length ?? 0);
    }
  } finally {
    const closing = connection.close();
    host.rejectAllPendingRequests('The host has closed the connection');
    outbox.close();
    await closing;
  }
}
