import { text } from '../common/json-schemas.js';
import type { JsonSchema } from '../index.js';
import type { Root } from './root.js';

export const PATH: JsonSchema = { ...text(), maxLength: 4096 };
export const FOLDER: JsonSchema = { ...PATH, default: '.' };

/** Every description has it, since a host may offer only some of the tools. */
export function rootNote(root: Root): string {
  return `Paths start from the root folder, ${root.path}`;
}
