// The REPL as every framework's model sees it: one tool with one string argument.

export const REPL_TOOL = 'repl';

export const REPL_INPUT = {
  type: 'object' as const,
  properties: { code: { type: 'string' as const, description: 'The JavaScript or TypeScript cell to run.' } },
  required: ['code'],
  additionalProperties: false,
};

export const BAD_REPL_INPUT = 'The input must be an object with a string property named code';

export function isReplInput(input: unknown): input is { code: string } {
  return typeof input === 'object' && input !== null && 'code' in input && typeof input.code === 'string';
}
