// What an ordinary call returned, as the model is shown it.
import { isRecord } from '../common/check.js';
import { checkExpansion } from '../common/expansion.js';
import { toJson, toJsonOrText } from '../common/json.js';
import { mapValues } from '../common/maps.js';
import type { Attachment } from '../types.js';

/** Bytes with a type, or an MCP server's image block. */
function asAttachment({ type, mimeType, data }: Record<string, unknown>): Attachment | undefined {
  if (typeof mimeType !== 'string') return undefined;
  if (data instanceof Uint8Array) return { mimeType, data };
  return type === 'image' && typeof data === 'string' ? { mimeType, data: Buffer.from(data, 'base64') } : undefined;
}

function withoutBytes(value: unknown, attachments: Attachment[]): unknown {
  if (value instanceof Uint8Array) return `[${value.length} bytes]`;
  if (Array.isArray(value)) return value.map((item) => withoutBytes(item, attachments));
  if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  const attachment = asAttachment(value);
  if (attachment) return { ...value, data: `[attachment ${attachments.push(attachment)}]` };
  return mapValues(value, (field) => withoutBytes(field, attachments));
}

/** JSON, which is what a model expects of an ordinary call, for every value that has such a form. */
export function formatValue(value: unknown): { text: string; attachments?: Attachment[] } {
  if (value === undefined || value === '') return { text: '(no output)' };
  const attachments: Attachment[] = [];
  const json = toJsonOrText(value, () => {
    checkExpansion(value);
    return toJson(withoutBytes(value, attachments));
  });
  return {
    text: typeof json === 'string' ? json : JSON.stringify(json),
    ...(attachments.length > 0 && { attachments }),
  };
}
