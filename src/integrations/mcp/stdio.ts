// The SDK's stdio transport stops reading for good at a line that is too long, which would cost the REPL its state. So
// it is given only the lines that fit, and the others are refused here.
import { Readable, type Writable } from 'node:stream';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { STDIO_DEFAULT_MAX_BUFFER_SIZE } from '@modelcontextprotocol/sdk/shared/stdio.js';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import { type Envelope, skimLines } from '../envelopes.js';
import { readLines } from '../lines.js';

/** A server's transport that answers a request of more than `maxBytes` with an error, and goes on. */
export function stdioTransport(
  input: Readable,
  output: Writable,
  maxBytes = STDIO_DEFAULT_MAX_BUFFER_SIZE,
): StdioServerTransport {
  function refuse([envelope]: Envelope[]): void {
    const message = `The message is longer than the limit of ${maxBytes} bytes, and was ignored`;
    transport.onerror?.(new Error(message));
    void transport.send({ jsonrpc: '2.0', id: envelope?.id, error: { code: ErrorCode.InvalidRequest, message } });
  }

  async function* linesThatFit(): AsyncGenerator<Buffer> {
    for await (const line of readLines(input, maxBytes, skimLines(refuse))) if (line) yield Buffer.from(line);
  }

  const transport = new StdioServerTransport(Readable.from(linesThatFit()), output, { maxBufferSize: Infinity });
  return transport;
}
