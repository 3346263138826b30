import { text } from '../common/json-schemas.js';
import type { JsonSchema } from '../index.js';

export const PATH: JsonSchema = { ...text('Relative to the root folder.'), maxLength: 4096 };
export const FOLDER: JsonSchema = { ...PATH, default: '.' };
