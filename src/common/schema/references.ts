// Finds what a `$ref` means within its own document: by a pointer, an anchor or an `$id`. Nothing is ever fetched.
import { unescape } from 'node:querystring';
import type { JsonSchema } from '../../types.js';
import { isRecord } from '../check.js';
import { subschemasOf } from './subschemas.js';

const NO_BASE = 'schema:/';

/** The keys of a JSON pointer in a URI's fragment, such as `#/$defs/a%20b`. */
export function pointerSteps(pointer: string): string[] {
  // Node's own decoder leaves a stray % as it is.
  const steps = unescape(pointer).split('/').slice(1);
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function valueAt(root: unknown, steps: string[]): unknown {
  return steps.reduce((node, step) => Object.getOwnPropertyDescriptor(node ?? {}, step)?.value, root);
}

function resolved(reference: unknown, base: string): string | undefined {
  if (typeof reference !== 'string' || !URL.canParse(reference, base)) return undefined;
  return new URL(reference, base).href.replace(/#$/, '');
}

export class References {
  readonly #byUri = new Map<string, JsonSchema>();
  readonly #bases = new Map<JsonSchema, string>();

  constructor(private readonly root: JsonSchema) {
    this.#byUri.set(NO_BASE, root);
    this.#index(root, NO_BASE);
  }

  /** What `reference` means in the schema `from`, or `undefined`. */
  target(reference: string, from: JsonSchema): unknown {
    const uri = resolved(reference, this.#bases.get(from) ?? NO_BASE) ?? reference;
    const [document = '', fragment = ''] = uri.split('#');
    if (!fragment.startsWith('/')) return this.#byUri.get(uri);
    const steps = pointerSteps(fragment);
    // Generators give a part an `$id`, and still point from the root.
    return (
      valueAt(this.#byUri.get(document), steps) ?? (reference.startsWith('#') ? valueAt(this.root, steps) : undefined)
    );
  }

  #index(schema: JsonSchema, outer: string): void {
    const id = resolved(schema.$id ?? schema.id, outer);
    const base = id?.split('#')[0] ?? outer;
    const anchors = [schema.$anchor, schema.$dynamicAnchor].filter((anchor) => typeof anchor === 'string');
    for (const uri of [id, ...anchors.map((anchor) => `${base}#${anchor}`)]) {
      if (uri && !this.#byUri.has(uri)) this.#byUri.set(uri, schema);
    }
    this.#bases.set(schema, base);
    const older = isRecord(schema.definitions) ? Object.values(schema.definitions).filter(isRecord) : [];
    for (const part of [...subschemasOf(schema), ...older]) this.#index(part, base);
  }
}
