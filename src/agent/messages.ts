// The messages of a request, which are text unless a cell has displayed an image.
import { dataUrl, type Image } from '../providers/images.js';
import type { ChatMessage } from './types.js';

type Part = { type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } };

export interface Message extends Pick<ChatMessage, 'role'> {
  content: string | Part[];
}

/** An image takes about as much of the window as this many characters. */
const IMAGE_CHARS = 4000;

export function imageParts(images: Image[]): Part[] {
  return images.map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }));
}

/** In characters. */
export function sizeOf(messages: Message[]): number {
  return messages
    .flatMap(({ content }): Part[] => (typeof content === 'string' ? [{ type: 'text', text: content }] : content))
    .reduce((sum, part) => sum + (part.type === 'text' ? part.text.length : IMAGE_CHARS), 0);
}

/** Text that was sliced through a surrogate pair is not valid in JSON, and servers refuse the whole request for it. */
export function wellFormed({ role, content }: Message): ChatMessage {
  if (typeof content === 'string') return { role, content: content.toWellFormed() };
  const parts = content.map((part) => (part.type === 'text' ? { ...part, text: part.text.toWellFormed() } : part));
  // A client that takes only strings fails, and is then sent the text alone.
  return { role, content: parts as unknown as string };
}
