// JSON Schema as TypeScript, for a model to read. What a type cannot say (bounds, formats, defaults) goes in the
// property's comment. Each `$ref` becomes a named alias, so recursive schemas end and shared parts are written once.
import type { JsonSchema } from '../../types.js';
import { constraintsOf, createTypeNamer, follow, isSchema, propertiesOf, typeNamesOf } from '../schemas.js';

export interface TypeWriter {
  /** The type of a whole schema. `hint` names the schema if it refers to itself. */
  write(schema: JsonSchema, hint: string): string;
  /** Declarations of the aliases that the written types use. */
  readonly aliases: readonly string[];
}

type Resolve = (reference: string) => string;

export function propertyName(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
}

/** A doc comment and its line break, or nothing if no part is text. */
export function comment(parts: readonly unknown[]): string {
  const text = parts.filter((part) => typeof part === 'string').join('\n');
  const lines = text
    .trim()
    .replaceAll('*/', '*\\/')
    .split(/\r\n?|\n/);
  if (lines.length > 1) return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join('\n')}\n */\n`;
  return lines[0] ? `/** ${lines[0]} */\n` : '';
}

function propertyComment(schema: unknown): string {
  if (!isSchema(schema)) return '';
  const tags = constraintsOf(schema).map((key) => `@${key} ${JSON.stringify(schema[key])}`);
  return comment([[schema.description, ...tags].filter(Boolean).join(' ')]);
}

function union(types: readonly string[]): string {
  return [...new Set(types)].join(' | ') || 'never';
}

function objectType(schema: JsonSchema, resolve: Resolve): string {
  const members = propertiesOf(schema).map(
    ({ name, schema: field, required }) =>
      `${propertyComment(field)}${propertyName(name)}${required ? '' : '?'}: ${typeOf(field, resolve)}`,
  );
  const rest = schema.additionalProperties;
  if (members.length === 0) return rest === false ? '{}' : `Record<string, ${typeOf(rest, resolve)}>`;
  if (rest) members.push('[key: string]: unknown');
  const line = `{ ${members.join('; ')} }`;
  return line.length <= 100 && !line.includes('\n') ? line : `{\n${members.join(';\n').replace(/^/gm, '  ')};\n}`;
}

function arrayType(schema: JsonSchema, resolve: Resolve): string {
  const tuple = schema.prefixItems ?? schema.items;
  if (Array.isArray(tuple)) return `[${tuple.map((item) => typeOf(item, resolve)).join(', ')}]`;
  const item = typeOf(schema.items, resolve);
  return /^\w+$/.test(item) ? `${item}[]` : `Array<${item}>`;
}

function namedType(type: unknown, schema: JsonSchema, resolve: Resolve): string {
  if (type === 'object') return objectType(schema, resolve);
  if (type === 'array') return arrayType(schema, resolve);
  if (type === 'integer') return 'number';
  return type === 'string' || type === 'number' || type === 'boolean' || type === 'null' ? type : 'unknown';
}

function typeOf(schema: unknown, resolve: Resolve): string {
  if (!isSchema(schema)) return schema === false ? 'never' : 'unknown';
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values)) return union(values.map((value) => JSON.stringify(value)));

  const all = (list: unknown): string[] => (Array.isArray(list) ? list.map((item) => typeOf(item, resolve)) : []);
  // Each of these must hold.
  const parts = [
    typeof schema.$ref === 'string' ? resolve(schema.$ref) : 'unknown',
    union(typeNamesOf(schema).map((name) => namedType(name, schema, resolve))),
    ...[schema.anyOf, schema.oneOf].filter(Boolean).map((choices) => union(all(choices))),
    ...all(schema.allOf),
  ].filter((part) => part !== 'unknown');
  const whole = parts.length > 1 ? parts.map((part) => `(${part})`).join(' & ') : (parts[0] ?? 'unknown');
  return schema.nullable === true ? `${whole} | null` : whole;
}

export function createTypeWriter(): TypeWriter {
  const aliases: string[] = [];
  const freshName = createTypeNamer();

  function write(root: JsonSchema, hint: string): string {
    const names = new Map<string, string>();
    const resolve: Resolve = (reference) => {
      const known = names.get(reference);
      if (known) return known;
      const found = follow(root, reference);
      if (!found) return 'unknown';
      const { target, label } = found;
      const name = freshName(`${hint} ${label}`);
      names.set(reference, name);
      aliases.push(`${propertyComment(target)}type ${name} = ${typeOf(target, resolve)};`);
      return name;
    };
    const type = typeOf(root, resolve);
    return names.get('#') ?? type;
  }

  return { write, aliases };
}
