import { createJSONRPCErrorResponse, JSONRPCErrorCode, JSONRPCServer } from 'json-rpc-2.0';
import { createValidator } from '../../common/validation.js';
import { SERVER_ERROR } from './answers.js';
import type { Connection } from './methods.js';
import { SCHEMAS, type Method } from './params.js';

/** Checks a request's parameters and calls its method. `warn` is told of a notification that failed. */
export function createDispatcher({ methods }: Connection, warn: (message: string) => void): JSONRPCServer {
  const server = new JSONRPCServer({ errorListener() {} });
  server.mapErrorToJSONRPCErrorResponse = (id, error: Error) => {
    const misuse = error instanceof TypeError || error instanceof RangeError;
    return createJSONRPCErrorResponse(id, misuse ? JSONRPCErrorCode.InvalidParams : SERVER_ERROR, error.message);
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
