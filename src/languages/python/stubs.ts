// JSON Schema as Python's type annotations, for a model to read. An object with properties becomes a TypedDict and each
// `$ref` gets a name, so recursive schemas end and shared parts are written once. What a type cannot say goes in a note.
// Any text from a schema reaches the stubs only through `literal`, `comment` or `docstring`, so they always parse.
import type { JsonSchema } from '../../types.js';
import { constraintsOf, createTypeNamer, follow, isSchema, propertiesOf, typeNamesOf } from '../schemas.js';
import { isPlainName } from './names.js';

/** Gives the annotation for a part of one schema. `hint` names the TypedDict, if it needs one. */
export type Annotate = (schema: unknown, hint: string) => string;

export interface StubWriter {
  /** Starts on a schema, against which references are resolved. `hint` begins the names of their targets. */
  open(root: JsonSchema, hint: string): Annotate;
  /** The TypedDicts and aliases that the annotations use. */
  readonly declarations: readonly string[];
}

const SCALARS = new Map<unknown, string>([
  ['string', 'str'],
  ['integer', 'int'],
  ['number', 'float'],
  ['boolean', 'bool'],
  ['null', 'None'],
]);

/** A JSON value as Python writes it. */
export function literal(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (!isSchema(value)) return (JSON.stringify(value) ?? 'null').replace(/^null$/, 'None');
  const entries = Object.entries(value).map(([key, item]) => `${literal(key)}: ${literal(item)}`);
  return `{${entries.join(', ')}}`;
}

/** The lines of a text, without the characters that Python's source cannot hold. */
function linesOf(text: string): string[] {
  const lines = text.toWellFormed().replaceAll('\0', ' ').trim();
  return lines ? lines.split(/\r\n?|\n/).map((line) => line.trimEnd()) : [];
}

function comment(text: string): string[] {
  return linesOf(text).map((line) => `# ${line}`.trimEnd());
}

export function indent(lines: readonly string[]): string {
  return lines.map((line) => line && `    ${line}`).join('\n');
}

/** The lines of a docstring, or none for an empty text. It is raw where it can be, so that a pattern reads as it is. */
export function docstring(text: string): string[] {
  const whole = linesOf(text).join('\n');
  if (!whole) return [];
  const ending = /\n|["\\]$/.test(whole) ? '\n"""' : '"""';
  if (whole.includes('"""')) return `"""${whole.replace(/\\|"(?="")/g, '\\$&')}${ending}`.split('\n');
  return `${whole.includes('\\') ? 'r' : ''}"""${whole}${ending}`.split('\n');
}

/** A schema's description and its constraints, apart from the one that is shown elsewhere. */
export function noteOn(schema: unknown, shown?: string): string {
  if (!isSchema(schema)) return '';
  const keys = constraintsOf(schema).filter((key) => key !== shown && !(key === 'format' && isBytes(schema)));
  const constraints = keys.map((key) => `${key}=${literal(schema[key])}`).join(', ');
  return [schema.description, constraints && `(${constraints})`].filter(Boolean).join(' ');
}

function union(types: readonly string[]): string {
  return types.includes('Any') ? 'Any' : [...new Set(types)].join(' | ') || 'Never';
}

/** JSON has no type for bytes, so a schema gives them a format alone. */
function isBytes(schema: JsonSchema): boolean {
  return schema.format === 'binary' && schema.type === undefined;
}

function isRecordType(schema: unknown): schema is JsonSchema {
  return isSchema(schema) && propertiesOf(schema).length > 0 && typeNamesOf(schema).join() === 'object';
}

/** Writes the annotations of one schema, and adds what they name to the declarations. */
class Annotator {
  /** The name of each reference that has been met. */
  readonly #names = new Map<string, string>();
  /** The annotation of each `allOf` that has been met. Its parts may lead back to it, and there it is `Any`. */
  readonly #merged = new Map<JsonSchema, string>();

  constructor(
    private readonly root: JsonSchema,
    private readonly rootHint: string,
    private readonly freshName: (hint: string) => string,
    private readonly declarations: string[],
  ) {}

  annotate(schema: unknown, hint: string): string {
    if (!isSchema(schema)) return schema === false ? 'Never' : 'Any';
    if (schema === this.root && isRecordType(schema)) return this.#reference('#');
    const type = this.#typeOf(schema, hint);
    return schema.nullable === true ? union([type, 'None']) : type;
  }

  #typeOf(schema: JsonSchema, hint: string): string {
    const values = 'const' in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values)) return values.length > 0 ? `Literal${literal(values)}` : 'Never';
    if (isBytes(schema)) return 'bytes';
    if (typeof schema.$ref === 'string') return this.#reference(schema.$ref);
    if (Array.isArray(schema.allOf)) return this.#intersection(schema, schema.allOf, hint);
    const choices = schema.anyOf ?? schema.oneOf;
    if (Array.isArray(choices) && !isRecordType(schema))
      return union(choices.map((choice) => this.annotate(choice, hint)));
    return union(typeNamesOf(schema).map((name) => this.#named(name, schema, hint)));
  }

  /** Python has no intersection of types, so the parts of an `allOf` become one schema with all their properties. */
  #intersection(schema: JsonSchema, parts: unknown[], hint: string): string {
    if (parts.length === 1 && !schema.properties) return this.annotate(parts[0], hint);
    const known = this.#merged.get(schema);
    if (known) return known;
    this.#merged.set(schema, 'Any');
    const resolved = [schema, ...parts]
      .map((part) => (isSchema(part) && typeof part.$ref === 'string' ? follow(this.root, part.$ref)?.target : part))
      .filter(isSchema);
    const properties = resolved.flatMap(propertiesOf).map((property) => [property.name, property.schema]);
    const merged = {
      type: resolved.find(({ type }) => type)?.type,
      properties: properties.length > 0 ? Object.fromEntries(properties) : undefined,
      required: resolved.flatMap(({ required }) => required),
    };
    const annotation = this.annotate(merged, hint);
    this.#merged.set(schema, annotation);
    return annotation;
  }

  #named(type: unknown, schema: JsonSchema, hint: string): string {
    if (type === 'object') {
      if (propertiesOf(schema).length > 0) return this.#typedDict(this.freshName(hint), schema);
      return `dict[str, ${this.annotate(schema.additionalProperties, `${hint} value`)}]`;
    }
    if (type !== 'array') return SCALARS.get(type) ?? 'Any';
    // A tuple arrives as a list, and a list's type cannot say which item goes where.
    const items = [schema.prefixItems ?? schema.items].flat();
    return `list[${union(items.map((item) => this.annotate(item, `${hint} item`)))}]`;
  }

  #reference(reference: string): string {
    const known = this.#names.get(reference);
    if (known) return known;
    const found = follow(this.root, reference);
    if (!found) return 'Any';
    const { target, label } = found;
    const name = this.freshName(`${this.rootHint} ${label}`);
    this.#names.set(reference, name);
    if (isRecordType(target) && !target.allOf) return this.#typedDict(name, target);
    const type = isSchema(target) ? this.#typeOf(target, `${name} fields`) : this.annotate(target, name);
    this.declarations.push([...comment(noteOn(target)), `${name} = ${type}`].join('\n'));
    return name;
  }

  #typedDict(name: string, schema: JsonSchema): string {
    const properties = propertiesOf(schema);
    const asClass = properties.every((property) => isPlainName(property.name));
    const fields = properties.flatMap(({ name: key, schema: field, required }) => {
      const type = this.annotate(field, `${name} ${key}`);
      const annotation = required ? type : `NotRequired[${type}]`;
      return [...comment(noteOn(field)), asClass ? `${key}: ${annotation}` : `${literal(key)}: ${annotation},`];
    });
    const body = indent(fields);
    this.declarations.push(
      asClass ? `class ${name}(TypedDict):\n${body}` : `${name} = TypedDict("${name}", {\n${body}\n})`,
    );
    return name;
  }
}

export function createStubWriter(): StubWriter {
  const declarations: string[] = [];
  const freshName = createTypeNamer();
  return {
    declarations,
    open(root, rootHint) {
      const annotator = new Annotator(root, rootHint, freshName, declarations);
      return (schema, hint) => annotator.annotate(schema, hint);
    },
  };
}
