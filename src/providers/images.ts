// Decides which attachments go to the model. A provider refuses a whole request for one image that it cannot take, and
// goes on refusing while that image is in the history. So anything doubtful is left out, and the model is told why.
import type { Attachment } from '../types.js';

export interface Image {
  mimeType: string;
  base64: string;
}

export interface ImageLimits {
  types: readonly string[];
  bytes?: number;
  /** The longest side. Only a PNG's is checked: screenshots of whole pages are what reach it. */
  pixels?: number;
}

export const WEB_IMAGES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** The strictest of any provider. The limit in bytes is 5 MiB of base64. */
export const ANTHROPIC_IMAGES: ImageLimits = { types: WEB_IMAGES, bytes: 3_932_160, pixels: 8000 };

/** In one turn. As base64, that is the 20 MB of the smallest request limit. */
const MAX_BYTES = 15_000_000;
const MAX_IMAGES = 100;
/** For one result, so that a cell with a thousand files does not fill the context. */
const MAX_NOTES = 5;

const SIGNATURES = Object.entries({
  'image/png': /^\x89PNG/,
  'image/jpeg': /^\xff\xd8/,
  'image/gif': /^GIF8/,
  'image/webp': /^RIFF.{4}WEBP/s,
  'image/heic': /^.{4}ftyphei[cx]/s,
  'image/heif': /^.{4}ftypm(if|sf)1/s,
});

/** Providers go by the bytes, and refuse an image whose stated type is another. */
function imageType(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 12);
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

function longestSide(png: Buffer): number {
  return png.toString('latin1', 12, 16) === 'IHDR' && png.length >= 24
    ? Math.max(png.readUInt32BE(16), png.readUInt32BE(20))
    : 0;
}

export function dataUrl({ mimeType, base64 }: Image): string {
  return `data:${mimeType};base64,${base64}`;
}

/** Chooses the images of one turn. */
export class ImagePicker {
  #count = 0;
  #bytes = 0;

  /** With no `limits`, no image can be sent. */
  constructor(private readonly limits: ImageLimits | undefined) {}

  /** The images to send, and lines for the model about the attachments that are not among them. */
  pick(attachments: readonly Attachment[] = []): { images: Image[]; notes: string[] } {
    const images: Image[] = [];
    const notes: string[] = [];
    for (const [index, { mimeType, data }] of attachments.entries()) {
      const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
      const type = imageType(bytes) ?? '';
      const obstacle = this.#obstacle(type, bytes);
      if (obstacle) {
        notes.push(`Note: attachment ${index + 1} (${mimeType}, ${bytes.length} bytes) is not shown: ${obstacle}.`);
        continue;
      }
      this.#count++;
      this.#bytes += bytes.length;
      images.push({ mimeType: type, base64: bytes.toString('base64') });
    }
    const more = notes.splice(MAX_NOTES).length;
    return { images, notes: more > 0 ? [...notes, `Note: ${more} later attachments are not shown either.`] : notes };
  }

  #obstacle(type: string, data: Buffer): string | undefined {
    if (!this.limits) return 'only text can be sent here';
    const { types, bytes = MAX_BYTES, pixels = Infinity } = this.limits;
    if (!types.includes(type)) return `its data is none of ${types.join(', ')}`;
    if (data.length > bytes) return `an image may have up to ${bytes} bytes`;
    if (type === 'image/png' && longestSide(data) > pixels) return `an image may have up to ${pixels} pixels a side`;
    if (this.#count < MAX_IMAGES && this.#bytes + data.length <= MAX_BYTES) return undefined;
    return `one turn may show up to ${MAX_IMAGES} images, of ${MAX_BYTES} bytes in all`;
  }
}
