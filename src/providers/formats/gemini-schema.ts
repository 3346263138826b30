// Gemini has two rules for `$ref`. It may have nothing beside it but a description and a default. And a loop of
// references must pass through an optional property or an array that may be empty, which that of "any JSON value" does not.
import { isRecord } from '../../common/check.js';
import { DEFS } from '../../common/schema/dialects.js';
import { mapSubschemas, only, rewrite, without } from '../../common/schema/subschemas.js';
import type { JsonSchema } from '../../types.js';
import type { ObjectSchema } from '../wire-types.js';

function bareReference(schema: JsonSchema): JsonSchema {
  return schema.$ref ? only(schema, '$ref', 'description', 'default') : schema;
}

function optionalParts({ properties = {}, required = [], items, minItems }: JsonSchema): Set<unknown> {
  const optional = Object.entries(properties as object).filter(([name]) => !(required as string[]).includes(name));
  return new Set([...optional.map(([, form]) => form), minItems ? undefined : items]);
}

export function forGemini(given: ObjectSchema): ObjectSchema {
  const root = rewrite(given, bareReference) as ObjectSchema;
  if (!root.$defs) return root;
  const named = new Map(Object.entries(root.$defs));
  const states = new Map<string, 'open' | 'done'>();

  function visit(name: string): void {
    const schema = named.get(name);
    if (states.has(name) || !isRecord(schema)) return;
    states.set(name, 'open');
    named.set(name, cutLoops(schema));
    states.set(name, 'done');
  }

  function cutLoops(schema: JsonSchema): JsonSchema {
    if (typeof schema.$ref !== 'string') {
      const optional = optionalParts(schema);
      return { ...schema, ...mapSubschemas(schema, (part) => (optional.has(part) ? part : cutLoops(part))) };
    }
    const name = schema.$ref.slice(DEFS.length);
    visit(name);
    return states.get(name) === 'open' ? { description: `Another ${name}.`, ...without(schema, '$ref') } : schema;
  }

  for (const name of named.keys()) visit(name);
  return { ...root, $defs: Object.fromEntries(named) };
}
