import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type {
  CallToolResult,
  ContentBlock,
  ServerNotification,
  ServerRequest,
} from '@modelcontextprotocol/sdk/types.js';
import { formatResult, type Attachment, type CellResult } from '../../index.js';
import { WEB_IMAGES } from '../../providers/images.js';

/** A client's request, as a handler sees it. */
export type McpRequest = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** For the JSON around one block or one message, and for a note. */
const OVERHEAD_BYTES = 500;
/** The SDK's client counts the start of the next message against the limit, if one read of the pipe gives both. */
const PIPE_BYTES = 65_536;

export function textReply(text: string, isError = false): CallToolResult {
  return { content: [{ type: 'text', text }], isError };
}

/** An agent hands an image block to its model, whose provider refuses the whole request for a kind such as SVG. */
function blockOf({ mimeType, data: bytes }: Attachment, number: number): ContentBlock {
  const data = Buffer.from(bytes).toString('base64');
  if (WEB_IMAGES.includes(mimeType)) return { type: 'image', mimeType, data };
  if (mimeType.startsWith('audio/')) return { type: 'audio', mimeType, data };
  return { type: 'resource', resource: { uri: `attachment:${number}`, mimeType, blob: data } };
}

/** A cell's result, with the attachments that fit in `maxBytes`. A client closes the connection at a longer message. */
export function cellReply(result: CellResult, maxBytes: number): CallToolResult {
  const { attachments = [], notes, error } = result;
  const textBytes = attachments.length > 0 ? Buffer.byteLength(JSON.stringify(formatResult(result))) : 0;
  let room = maxBytes - PIPE_BYTES - textBytes - OVERHEAD_BYTES * (attachments.length + 1);
  const blocks: ContentBlock[] = [];
  const omissions: string[] = [];
  for (const [index, attachment] of attachments.entries()) {
    const size = Math.ceil(attachment.data.length / 3) * 4;
    if (size > room) {
      omissions.push(`Attachment ${index + 1} is not shown: a reply may have ${maxBytes} bytes in all, as base64.`);
    } else {
      room -= size;
      blocks.push(blockOf(attachment, index + 1));
    }
  }
  const text = formatResult({ ...result, notes: [...notes, ...omissions] });
  return { content: [{ type: 'text', text }, ...blocks], isError: error !== undefined };
}
