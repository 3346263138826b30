// A host's answer to a request of the server's, however it is written. Hosts are written by hand in many languages, and
// a call must end whatever comes back.
import { createJSONRPCErrorResponse, createJSONRPCSuccessResponse, type JSONRPCResponse } from 'json-rpc-2.0';
import { isRecord } from '../../common/check.js';

export const SERVER_ERROR = -32000;

/** The server's own requests. A host may answer one by sending it back with a result added. */
const ASKED: unknown[] = ['tool/execute', 'tool/authorize', 'tool/stamp'];

/** Whether a message is meant as a request. A host with one type for all messages leaves an answer's method empty. */
export function namesMethod({ method }: Record<string, unknown>): boolean {
  return method != null && method !== '' && !ASKED.includes(method);
}

/** The server's ids are numbers, which a host may have kept as text. */
export function readAnswer(id: number | string, { result, error }: Record<string, unknown>): JSONRPCResponse {
  // A tool that returns nothing often leaves `result` out, and a host with one type for all answers sends both fields.
  if (error === undefined || (!error && result !== undefined)) {
    return createJSONRPCSuccessResponse(Number(id), result ?? null);
  }
  const { message, data } = isRecord(error) ? error : { message: error, data: undefined };
  const text = typeof message === 'string' ? message : 'The host answered with an error that has no message.';
  return createJSONRPCErrorResponse(Number(id), SERVER_ERROR, text, data);
}

/** What the cell is to catch. The core keeps a `code` or a `status` only if it is text or a number. */
export function toolError({ message, data }: { message: string; data?: unknown }): Error {
  const { name, code, status } = Object(data) as Record<string, unknown>;
  return Object.assign(new Error(message), { code, status }, typeof name === 'string' && name && { name });
}
