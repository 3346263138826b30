import { asSchema, type FlexibleSchema, type Tool as SdkTool, type ToolSet } from 'ai';
import { traitsByName, type Effects, type ToolTraits } from '../effects.js';
import { tool, type Call, type JsonSchema, type Schema, type StandardSchema, type Tool } from '../../index.js';
import { toolOptions, type Step } from './step.js';

/** The SDK takes Zod 3 and 4, Standard Schema, and wrappers of its own, and knows how to convert each. */
async function convert(flexible: FlexibleSchema): Promise<Schema> {
  const schema = asSchema(flexible);
  const json = (await schema.jsonSchema) as JsonSchema;
  const { validate } = schema;
  if (!validate) return json;
  const standard: StandardSchema['~standard'] = {
    async validate(input) {
      const result = await validate(input === undefined ? {} : input);
      return result.success ? { value: result.value } : { issues: [{ message: result.error.message }] };
    },
    jsonSchema: { input: () => json, output: () => json },
  };
  return { '~standard': standard };
}

/** A tool may yield preliminary results. The last one is its result. */
async function finalValue(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (const value of result as AsyncIterable<unknown>) last = value;
  return last;
}

async function importTool(
  name: string,
  source: SdkTool,
  traits: ToolTraits | undefined,
  step: () => Step,
): Promise<Tool> {
  const { execute, description, inputSchema, outputSchema } = source;
  if (!execute) throw new TypeError(`The tool ${name} has no execute function, so a cell cannot call it`);
  return tool({
    description: typeof description === 'string' ? description : undefined,
    // It only describes the result, and not every result's schema has a JSON form.
    outputSchema: outputSchema && (await convert(outputSchema).catch(() => undefined)),
    ...traits,
    inputSchema: await convert(inputSchema),
    async execute(input: unknown, { id, signal }: Call) {
      const options = await toolOptions(step(), name, source, id);
      return finalValue(execute.call(source, input, { ...options, abortSignal: signal } as never));
    },
  });
}

/** Not exported from the package: without `judge`, these tools would run with no approval. */
export async function importTools(tools: ToolSet, effects: Effects, step: () => Step): Promise<Record<string, Tool>> {
  const traits = traitsByName(effects, Object.keys(tools));
  const imported = Object.entries(tools).map(async ([name, source]) => [
    name,
    await importTool(name, source as SdkTool, traits.get(name), step),
  ]);
  return Object.fromEntries(await Promise.all(imported));
}
