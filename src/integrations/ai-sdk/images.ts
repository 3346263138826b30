// The SDK keeps a tool's output and sends it to browsers, so that stays text. A cell's images are kept apart, and join
// it only in the messages for the model.
import { toolModelMessageSchema, type ModelMessage, type ToolResultPart } from 'ai';
import type { Image } from '../../providers/images.js';
import { REPL_TOOL } from '../../streaming/repl-tool.js';
import { textOf } from '../content.js';

type Output = ToolResultPart['output'];
type ContentPart = Extract<Output, { type: 'content' }>['value'][number];
type Block = { type: string; text?: string; mimeType?: string; data?: unknown };

/** Version 6 does not know the type `file` in a result, and version 7 warns of `image-data`. */
function imagePart({ mimeType: mediaType, base64: data }: Image): ContentPart {
  const file: ContentPart = { type: 'file', mediaType, data: { type: 'data', data } };
  const result = { type: 'tool-result', toolCallId: '', toolName: '', output: { type: 'content', value: [file] } };
  const known = toolModelMessageSchema.safeParse({ role: 'tool', content: [result] }).success;
  return known ? file : { type: 'image-data', mediaType, data };
}

export function withImages(text: string, images: readonly Image[]): Output {
  if (images.length === 0) return { type: 'text', value: text };
  return { type: 'content', value: [{ type: 'text', text }, ...images.map(imagePart)] };
}

/** A part of a result, in either major, as a block. Files that are only referred to stay as they are. */
export function blockOf(part: ContentPart): Block {
  const { mediaType: mimeType, data: held } = part as { mediaType?: string; data?: string | { data?: unknown } };
  const data = typeof held === 'string' ? held : held?.data;
  return data === undefined ? part : { type: mimeType?.startsWith('image') ? 'image' : 'file', mimeType, data };
}

/** The reverse of `withImages`. */
export function withoutImages(output: Extract<Output, { type: 'content' }>): { text: string; images: Image[] } {
  const blocks = output.value.map(blockOf);
  const images = blocks.filter(({ type }) => type === 'image');
  return {
    text: textOf(blocks),
    images: images.map(({ mimeType, data }) => ({ mimeType: mimeType!, base64: data as string })),
  };
}

/**
 * Chat Completions has no images in a tool's result, and the SDK's providers for it send their base64 as text. So for
 * those, the images move to a user message after the results. Returns nothing if the messages can stay as they are.
 */
export function withImagesMoved(messages: ModelMessage[], model: unknown): ModelMessage[] | undefined {
  const provider = String(Object(model).provider);
  if (!provider.endsWith('.chat')) return undefined;
  const waiting: Image[] = [];
  const moved = messages.flatMap((message, index): ModelMessage[] => {
    if (message.role !== 'tool') return [message];
    const content = message.content.map((part) => {
      if (part.type !== 'tool-result' || part.toolName !== REPL_TOOL || part.output.type !== 'content') return part;
      const { text, images } = withoutImages(part.output);
      waiting.push(...images);
      return { ...part, output: withImages(text, []) };
    });
    const isLast = messages[index + 1]?.role !== 'tool';
    return [{ ...message, content }, ...(isLast ? showing(waiting.splice(0), provider) : [])];
  });
  return moved.length > messages.length ? moved : undefined;
}

function showing(images: Image[], provider: string): ModelMessage[] {
  if (images.length === 0) return [];
  const files = images.map(({ mimeType, base64 }) => ({ type: 'file' as const, mediaType: mimeType, data: base64 }));
  const shown: ModelMessage = { role: 'user', content: [{ type: 'text', text: 'The cell displayed:' }, ...files] };
  // Mistral refuses a user message that comes straight after a tool's.
  return provider.startsWith('mistral')
    ? [{ role: 'assistant', content: 'I will look at the images.' }, shown]
    : [shown];
}
