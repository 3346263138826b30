import type { JSONValue, ToolResultPart } from 'ai';
import type { CellResult } from '../../index.js';
import { ANTHROPIC_IMAGES, type Image } from '../../providers/images.js';
import { presentToModel } from '../blocks.js';
import { withImages } from './images.js';
import type { SuspendedOutput } from './transcript.js';

export type ReplOutput = string | SuspendedOutput;

/** The outputs of one request's cells, and the images that go with them. */
export class Outputs {
  readonly #images = new Map<string, Image[]>();
  readonly #seesImages: boolean;

  constructor(seesImages: boolean) {
    this.#seesImages = seesImages;
  }

  /** Gives the text, and keeps the images for `toModelOutput`. */
  present(toolCallId: string, result: CellResult): string {
    // The provider may change from one step to the next, so the strictest limits hold.
    const { text, images } = presentToModel(result, this.#seesImages ? ANTHROPIC_IMAGES : undefined);
    this.#images.set(toolCallId, images);
    return text;
  }

  readonly toModelOutput = (call: { toolCallId: string; output: ReplOutput }): ToolResultPart['output'] => {
    const images = this.#images.get(call.toolCallId) ?? [];
    if (typeof call.output === 'string') return withImages(call.output, images);
    return { type: 'json', value: { ...call.output, ...(images.length > 0 && { images }) } as unknown as JSONValue };
  };

  /** The last request's messages have their images. */
  clear(): void {
    this.#images.clear();
  }
}
