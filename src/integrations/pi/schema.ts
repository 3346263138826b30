import type { ExtensionToolContext } from '@earendil-works/pi-coding-agent';
import { createValidator } from '../../common/validation.js';
import type { JsonSchema, StandardSchema } from '../../index.js';

export type PiTool = ExtensionToolContext['tools'][number];

/**
 * pi checks a call's input itself, and is lenient: it lets the tool put the input in shape, and takes "5" for 5. So this
 * refuses nothing. It only puts the input in shape too, so that `authorize` sees the fields that the tool will.
 */
export function inputSchemaOf(source: PiTool): StandardSchema {
  const json = (): JsonSchema => source.parameters as JsonSchema;
  const validate = (input: unknown = {}): { value: unknown } => ({
    value: source.prepareArguments?.(structuredClone(input)) ?? input,
  });
  return { '~standard': { validate, jsonSchema: { input: json, output: json } } };
}

/** An early read does not pass through pi's check, so it is made only with input that fits as it is. */
export function fitsAsItIs(source: PiTool, input: unknown): Promise<boolean> {
  return createValidator(source.parameters as JsonSchema)(input).then(
    () => true,
    () => false,
  );
}
