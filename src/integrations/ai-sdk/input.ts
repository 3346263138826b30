// The input of a call from a cell takes the path of a direct call's: the tool's schema, then `repairToolCall` if the
// schema refused it, then `experimental_refineToolInput`. The core does all that as validation, so approval, `resources`
// and `execute` all see the outcome. It stays synchronous for as long as its parts are, which `effectOf` needs.
import { randomUUID } from 'node:crypto';
import { asSchema, InvalidToolInputError, type FlexibleSchema } from 'ai';
import { andThen, type Awaitable } from '../../common/awaitable.js';
import { toJson } from '../../common/json.js';
import { jsonValidator } from '../../common/validation.js';
import type { JsonSchema, StandardSchema } from '../../index.js';
import { own, type Step } from './step.js';

type Outcome = Awaited<ReturnType<StandardSchema['~standard']['validate']>>;
type Check = (input: unknown) => Awaitable<Outcome>;

const refused = (error: unknown): Outcome => ({ issues: [{ message: (error as Error).message }] });

/** Not every schema has a JSON form: one with a date has none. Its tool still works, with no types to show. */
export async function jsonFormOf(flexible: FlexibleSchema | undefined): Promise<JsonSchema | undefined> {
  try {
    return flexible && ((await asSchema(flexible).jsonSchema) as JsonSchema);
  } catch {
    return undefined;
  }
}

/** The SDK takes Standard Schemas, such as Zod's, and wrappers of its own, which need not validate. */
function checkerOf(flexible: FlexibleSchema | undefined, json: JsonSchema | undefined): Check {
  if ('~standard' in Object(flexible)) return (input) => (flexible as StandardSchema)['~standard'].validate(input);
  const { validate } = asSchema(flexible);
  if (validate) return (input) => andThen(validate(input), (got) => (got.success ? got : refused(got.error)));
  const checkJson = jsonValidator(json ?? {});
  return (input) => {
    try {
      return { value: checkJson(input) };
    } catch (error) {
      return refused(error);
    }
  };
}

/** The input that `repairToolCall` gives in place of a refused one, as JSON. A call cannot become another tool's. */
async function repair(step: Step, name: string, input: string, reason: string): Promise<string | undefined> {
  const { tools, messages, instructions = step.system, abortSignal } = step;
  const repaired = await (step.repairToolCall ?? step.experimental_repairToolCall)!({
    toolCall: { type: 'tool-call', toolCallId: randomUUID(), toolName: name, input },
    error: new InvalidToolInputError({ toolName: name, toolInput: input, cause: new TypeError(reason) }),
    inputSchema: ({ toolName }: { toolName: string }) => jsonFormOf(own(tools, toolName)?.inputSchema),
    ...{ tools, messages, instructions, system: instructions, abortSignal },
  });
  return repaired?.toolName === name ? repaired.input : undefined;
}

const repairedInputs = new WeakSet<object>();

export function wasRepaired(input: unknown): boolean {
  return repairedInputs.has(input as object);
}

export async function inputSchemaOf(
  name: string,
  flexible: FlexibleSchema | undefined,
  currentStep: () => Step,
): Promise<StandardSchema> {
  const json = await jsonFormOf(flexible);
  let check: Check | undefined;

  function refine(step: Step, { value }: { value: unknown }): Awaitable<Outcome> {
    const refinement = own(step.experimental_refineToolInput, name);
    return refinement ? andThen(refinement(value), (refined) => ({ value: refined })) : { value };
  }

  async function mend(step: Step, input: unknown, failure: Outcome): Promise<Outcome> {
    const text = JSON.stringify(toJson(input));
    const key = `${name} ${text}`;
    const reason = failure.issues!.map(({ message }) => message).join('; ');
    // An early call and its real call are validated apart. A repair often asks a model, so they share one.
    if (!step.repairs.has(key)) step.repairs.set(key, repair(step, name, text, reason));
    const repaired = await step.repairs.get(key);
    const checked = repaired === undefined ? failure : await check!(JSON.parse(repaired.trim() || '{}'));
    const outcome = checked.issues ? checked : await refine(step, checked);
    if (!outcome.issues) repairedInputs.add(Object(outcome.value));
    return outcome;
  }

  function validate(given: unknown): Outcome | Promise<Outcome> {
    const [step, input] = [currentStep(), given === undefined ? {} : given];
    // A schema that the SDK cannot read throws here, and so fails its own calls alone.
    check ??= checkerOf(flexible, json);
    return andThen(check(input), (checked) => {
      if (!checked.issues) return refine(step, checked);
      return (step.repairToolCall ?? step.experimental_repairToolCall) ? mend(step, input, checked) : checked;
    }) as Outcome | Promise<Outcome>;
  }

  return { '~standard': { validate, jsonSchema: json && { input: () => json, output: () => json } } };
}
