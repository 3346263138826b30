// What a cell passes to `display`. Every language sends it as a call of that name, which is checked and kept here.
import { check, isRecord, type Rule } from '../common/check.js';
import type { Attachment, Limits } from '../types.js';

const USAGE =
  "display takes one image or file, as { mimeType: 'image/png', data }, where data is bytes or base64 text. Print anything else.";

/** It reaches prompts and protocols, so it can hold nothing but a type and its parameters. */
const MIME_TYPE: Rule = {
  test: (type) =>
    typeof type === 'string' && type.length <= 255 && /^[\w.+-]+\/[\w.+-]+(; ?[\w-]+=[\w.+-]+)*$/.test(type),
  expected: "a media type, such as 'image/png'",
};

/** Node would skip whatever is not base64, and give bytes that mean nothing. */
function fromBase64(text: string): Uint8Array {
  const digits = text.replace(/\s/g, '').replace(/={1,2}$/, '');
  if (digits.length % 4 !== 1 && !/[^\w+/-]/.test(digits)) return Buffer.from(digits, 'base64');
  throw new TypeError('The data of display is text that is not base64. Pass bytes, or base64 with no prefix.');
}

function bytesOf(data: unknown): Uint8Array {
  if (typeof data === 'string') return fromBase64(data);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  throw new TypeError(USAGE);
}

function overLimit(limit: 'attachments' | 'attachmentBytes', limits: Required<Limits>): Error {
  const message = `The cell has displayed too much, so this was left out (limits.${limit} is ${limits[limit]}).`;
  return Object.assign(new Error(message), { name: 'LimitError' });
}

/** The attachments of one result. */
export class Attachments {
  readonly list: Attachment[] = [];
  #bytes = 0;

  /** Takes the arguments of `display`. If it throws, nothing has been added. */
  add(args: readonly unknown[], limits: Required<Limits>): void {
    const [given] = args;
    if (args.length !== 1 || !isRecord(given)) throw new TypeError(USAGE);
    const data = bytesOf(given.data);
    check('The mimeType of display', given.mimeType, MIME_TYPE);
    if (this.list.length >= limits.attachments) throw overLimit('attachments', limits);
    if (this.#bytes + data.length > limits.attachmentBytes) throw overLimit('attachmentBytes', limits);
    this.#bytes += data.length;
    // A view may be a small part of a large buffer, or of Node's pool.
    this.list.push({ mimeType: given.mimeType as string, data: new Uint8Array(data) });
  }
}
