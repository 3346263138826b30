// The REPL as every framework's model sees it: one tool with one string argument.
import type { Language } from '../languages/language.js';

export const REPL_TOOL = 'repl';

interface ReplInputSchema {
  [keyword: string]: unknown;
  type: 'object';
  properties: { code: { type: 'string'; description: string } };
  required: string[];
}

export function replInput({ title }: Language): ReplInputSchema {
  return {
    type: 'object',
    properties: { code: { type: 'string', description: `The ${title} cell to run.` } },
    required: ['code'],
    additionalProperties: false,
  };
}

export const BAD_REPL_INPUT = 'The input must be an object with a string property named code';

export function isReplInput(input: unknown): input is { code: string } {
  return typeof input === 'object' && input !== null && 'code' in input && typeof input.code === 'string';
}
