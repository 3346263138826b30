// The SDK's stdio transport stops reading for good at a line that is too long, which would cost the REPL its state. So
// it is given only the lines that fit, and the others are refused here.
import { Transform, type Readable, type Writable } from 'node:stream';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { STDIO_DEFAULT_MAX_BUFFER_SIZE } from '@modelcontextprotocol/sdk/shared/stdio.js';
import { ErrorCode, type RequestId } from '@modelcontextprotocol/sdk/types.js';

const NEWLINE = 0x0a;
/** How much is kept of each end of a long line. Clients write the id before the parameters, or after them. */
const END_BYTES = 1024;

const SCALAR = String.raw`(?:-?\d+|"[^"\\]*")`;
const MEMBER = String.raw`\s*"\w+"\s*:\s*${SCALAR}\s*`;
const ID = String.raw`\s*"id"\s*:\s*(${SCALAR})\s*`;
const ID_IN_HEAD = new RegExp(String.raw`^\s*\{(?:${MEMBER},)*${ID},`);
const ID_IN_TAIL = new RegExp(String.raw`,${ID}(?:,${MEMBER})*\}\s*$`);

function idAt(end: Buffer, pattern: RegExp): RequestId | undefined {
  const id = pattern.exec(end.toString())?.[1];
  if (id === undefined) return undefined;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}

/** Passes on one whole line at a time. Of a long line it keeps only the ends, to tell `refuse` whose it was. */
function linesThatFit(maxBytes: number, refuse: (id: RequestId | undefined) => void): Transform {
  let parts: Buffer[] = [];
  let size = 0;
  let tail = Buffer.alloc(0);

  function add(part: Buffer): void {
    if (size <= maxBytes) parts.push(part);
    size += part.length;
    tail = Buffer.concat([tail, part.subarray(-END_BYTES)]).subarray(-END_BYTES);
  }

  function endLine(lines: Transform): void {
    if (size <= maxBytes) lines.push(Buffer.concat(parts));
    else refuse(idAt(Buffer.concat(parts, END_BYTES), ID_IN_HEAD) ?? idAt(tail, ID_IN_TAIL));
    parts = [];
    size = 0;
  }

  return new Transform({
    readableObjectMode: true,
    transform(chunk: Buffer, _, done) {
      let start = 0;
      for (let newline; (newline = chunk.indexOf(NEWLINE, start)) >= 0; start = newline + 1) {
        add(chunk.subarray(start, newline + 1));
        endLine(this);
      }
      if (start < chunk.length) add(chunk.subarray(start));
      done();
    },
  });
}

/** A server's transport that answers a request of more than `maxBytes` with an error, and goes on. */
export function stdioTransport(
  input: Readable,
  output: Writable,
  maxBytes = STDIO_DEFAULT_MAX_BUFFER_SIZE,
): StdioServerTransport {
  const lines = linesThatFit(maxBytes, (id) => {
    const message = `The message is longer than the limit of ${maxBytes} bytes, and was ignored`;
    transport.onerror?.(new Error(message));
    void transport.send({ jsonrpc: '2.0', id, error: { code: ErrorCode.InvalidRequest, message } });
  });
  const transport = new StdioServerTransport(input.pipe(lines), output, { maxBufferSize: maxBytes });
  return transport;
}
