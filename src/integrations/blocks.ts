// Between a cell and a framework whose results are lists of text and images.
import { inspect } from 'node:util';
import { formatResult, type CallEvent, type CellResult } from '../index.js';
import { ImagePicker, type Image, type ImageLimits } from '../providers/images.js';
import { textOf } from './content.js';

const MAX_PROGRESS_CHARS = 2000;

/** The text, if that is all there is. Otherwise the blocks themselves, whose images `display` takes as they are. */
export function valueOfBlocks(blocks: readonly { type: string; text?: string }[]): unknown {
  return blocks.every(({ type }) => type === 'text') ? textOf(blocks) : blocks;
}

/** A report of progress, for a person. Of a long one, such as a command's output so far, the end is the news. */
export function progressLine({ tool, data }: CallEvent): string {
  const text = typeof data === 'string' ? data : inspect(data, { breakLength: Infinity, maxStringLength: 200 });
  return `${tool}: ${text.slice(-MAX_PROGRESS_CHARS).toWellFormed()}`;
}

/** A result for the model. With no `limits` it has no images. The text says which attachments are not among the images. */
export function presentToModel(result: CellResult, limits: ImageLimits | undefined): { text: string; images: Image[] } {
  const { images, notes } = new ImagePicker(limits).pick(result.attachments);
  // As notes of the result, they count against its `outputChars`.
  const unshown = notes.map((note) => note.replace(/^Note: /, ''));
  return { text: formatResult({ ...result, notes: [...result.notes, ...unshown] }), images };
}
