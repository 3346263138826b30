// Schemas and names as tools in the wild have them: in validation, in descriptions and in each provider's definitions.
import { afterAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createValidator } from '../../src/common/validation.js';
import { createRepl, tool } from '../../src/index.js';
import { decodeStream, runTurn, toolDefinitions } from '../../src/providers/index.js';
import { encode, FORMATS } from './wire.js';

const string = { type: 'string' };
const number = { type: 'number' };
const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const matching = (pattern) => ({ ...string, pattern });
const anyJson = { anyOf: [string, { type: 'object', additionalProperties: { $ref: '#/definitions/json' } }] };

/** A schema, a value that it allows, and one that it does not. */
const CASES = {
  nullable: [{ ...string, nullable: true, enum: ['a'] }, null, 'b'],
  nullableRef: [{ $ref: '#/components/schemas/S', nullable: true, components: { schemas: { S: string } } }, null, 1],
  needlessEscapes: [matching('^[a-z\\_\\-]+\\@\\-$'), 'a_-b@-', 'A@-'],
  classRange: [matching('^[\\w-.]+$'), 'a.b-', 'a b'],
  braces: [matching('^{\\_a{2}}$'), '{_aa}', '{_a}'],
  unicodeClass: [matching('^\\p{L}+$'), 'Köln', '1'],
  pythonPattern: [matching('(?P<x>a)\\Z'), 'a', 1],
  posixKeys: [{ type: 'object', patternProperties: { '[[:alpha:]]': {} }, additionalProperties: false }, { a: 1 }, 1],
  format: [{ ...string, format: 'date-time' }, '2026-01-05T09:00:00', 1],
  oneFormat: [{ oneOf: ['email', 'uri'].map((format) => ({ ...string, format })) }, 'a@example.org', 1],
  notFormat: [{ ...string, not: { format: 'email' } }, 'a', 1],
  ifFormat: [{ if: { format: 'email' }, then: { minLength: 5 }, else: { maxLength: 1 } }, 'a', 'abc'],
  exactOneOf: [{ oneOf: [number, { type: 'integer' }] }, 1.5, 1],
  draft4Bounds: [{ ...number, minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false }, 1, 0],
  nulls: [{ ...string, maxLength: null, enum: null, pattern: null, not: null, description: null }, 'a', 1],
  draft3Required: [object({ a: { type: 'object', required: true } }), { a: {} }, { a: 1 }],
  oddTypes: [object({ a: { type: 'any' }, b: { type: 'STRING' }, c: 'string' }), { a: 1, b: '', c: '' }, { b: 1 }],
  phpProperties: [object([]), { a: 1 }, 1],
  oldTuple: [{ type: 'array', items: [string, number], additionalItems: false }, ['a', 1], ['a', 1, 2]],
  bareArray: [{ type: 'array' }, [undefined], 1],
  dependencies: [{ type: 'object', dependencies: { a: ['b'], b: { required: ['c'] } } }, { b: 1, c: 1 }, { a: 1 }],
  siblings: [{ $schema: DRAFT_7, $ref: '#/definitions/S', maxLength: 1, definitions: { S: string } }, 'ab', 1],
  pointer: [object({ 'a b': string, c: { $ref: '#/properties/a%20b' } }), { c: 'a' }, { c: 1 }],
  anchor: [object({ a: { $ref: '#s' } }, { $defs: { S: { $anchor: 's', ...string } } }), { a: '' }, { a: 1 }],
  ids: [object({ a: { $id: 'S', ...string }, b: { $id: 'S', ...string }, c: { $ref: 'S' } }), { c: '' }, { c: 1 }],
  examples: [
    object({ a: { example: { id: 'u' } }, id: { example: { id: 'u' }, default: { valueOf: 1, toString: 1 } } }),
    {},
    1,
  ],
  missing: [object({ a: { $ref: '#/$defs/Gone' }, b: { $ref: 'other.json' } }), { a: 1, b: 1 }, 1],
  tree: [{ type: 'array', items: { anyOf: [string, { $ref: '#' }] } }, [['a', []]], [[1]]],
  json: [object({ a: { $ref: '#/definitions/json' } }, { definitions: { json: anyJson } }), { a: { b: '' } }, { a: 1 }],
  inheritance: [
    object(
      { pet: { $ref: '#/$defs/Pet' } },
      {
        $defs: {
          Pet: object({ name: string }, { oneOf: [{ $ref: '#/$defs/Cat' }] }),
          Cat: { allOf: [{ $ref: '#/$defs/Pet' }] },
        },
      },
    ),
    { pet: { name: 'Tom' } },
    { pet: { name: 1 } },
  ],
  either: [object({ a: string, b: string }, { anyOf: [{ required: ['a'] }, { required: ['b'] }] }), { b: '' }, {}],
  both: [
    { type: 'object', allOf: [object({ a: string }), { required: ['b'] }], not: { required: ['c'] } },
    { b: 1 },
    {},
  ],
  odata: [object({ $filter: string, 'page[size]': number, any: true }, { required: ['$filter'] }), { $filter: '' }, {}],
};
const NAMES = [
  'files.list',
  'files/list',
  'a.b',
  'a_b',
  '3d_view',
  'repl',
  '天气',
  'x'.repeat(70),
  'x'.repeat(71),
  'class',
];

const echo = (inputSchema) => tool({ inputSchema, execute: (input, call) => ({ tool: call.tool, input }) });
const tools = Object.fromEntries([
  ...Object.entries(CASES).map(([name, [schema]]) => [name, echo(schema)]),
  ...NAMES.map((name) => [name, echo({ type: 'object' })]),
]);
const repl = await createRepl({ tools, speculation: 'off' });
afterAll(() => repl.dispose());

function declared(format, names, from = repl) {
  const { tools: list } = toolDefinitions(from, { format, tools: names });
  return (list[0].functionDeclarations ?? list).slice(1).map((entry) => {
    const { name, parameters, input_schema, parametersJsonSchema } = entry.function ?? entry;
    return { name, schema: parameters ?? input_schema ?? parametersJsonSchema };
  });
}
const schemaOf = (name, format = 'openai-chat') => declared(format, [name])[0].schema;

describe.each(Object.entries(CASES))('%s', (name, [schema, good, bad]) => {
  test('allows what the schema allows, and still refuses the rest', async () => {
    const validate = createValidator(schema);
    expect(await validate(good)).toBe(good);
    await expect(validate(bad)).rejects.toThrow(TypeError);
  });

  test('is declared as a plain object that allows it too', async () => {
    for (const format of FORMATS) {
      const got = schemaOf(name, format);
      expect(got).toMatchObject({ type: 'object', properties: {} });
      expect(Object.keys(got).filter((key) => /^(allOf|anyOf|oneOf|not|enum|\$ref|\$schema)$/.test(key))).toEqual([]);
      for (const [, target] of JSON.stringify(got).matchAll(/"\$ref":"#\/\$defs\/([^"]*)"/g)) {
        expect(got.$defs).toHaveProperty([target]);
      }
      if (name !== 'odata') await createValidator(got)(schema.type === 'object' ? good : { input: good });
    }
  });
});

test('a key that an outside schema may name is not refused as unevaluated', async () => {
  const closed = { unevaluatedProperties: false };
  const validate = createValidator(object({ a: { $ref: 'other.json', ...closed } }, closed));
  await validate({ a: { b: 1 } });
  await expect(validate({ b: 1 })).rejects.toThrow('b: This property is not allowed');
});

test('what a provider would refuse is respelled, or told in words', () => {
  expect(schemaOf('draft4Bounds').properties.input).toEqual({ ...number, exclusiveMinimum: 0, maximum: 5 });
  expect(schemaOf('oldTuple').properties.input).toEqual({
    type: 'array',
    prefixItems: [string, number],
    items: {},
    maxItems: 2,
  });
  expect(schemaOf('bareArray').properties.input).toEqual({ type: 'array', items: {} });
  expect(schemaOf('unicodeClass').properties.input).toEqual({ ...string, description: 'Matches ^\\p{L}+$' });
  expect(schemaOf('either').description).toBe('Give one of these sets of arguments: {a} or {b}.');
  expect(schemaOf('both')).toEqual(object({ a: string, b: {} }, { required: ['b'] }));
});

test('Gemini gets no loop of references that must be followed', async () => {
  expect(schemaOf('json', 'gemini').$defs.json.anyOf[1].additionalProperties).toEqual({ description: 'Another json.' });
  await expect(createValidator(schemaOf('tree', 'gemini'))({ input: [[[1]]] })).rejects.toThrow('input.0.0.0');
});

test.each(FORMATS)(
  '%s gets a name that it accepts for each tool, and a call by it reaches the tool',
  async (format) => {
    const names = declared(format, NAMES).map(({ name }) => name);
    for (const name of names) expect(name).toMatch(format === 'gemini' ? /^[A-Za-z_][\w-]{0,63}$/ : /^[\w-]{1,64}$/);
    expect(new Set([...names, 'repl']).size).toBe(NAMES.length + 1);
    const events = encode(
      format,
      names.map((name, index) => ({ id: `c${index}`, name })),
    );
    const { results, messages } = await runTurn(decodeStream(events, { format }), repl);
    expect(results.map(({ value }) => value.tool)).toEqual(NAMES);
    if (format === 'gemini')
      expect(messages[1].parts.map(({ functionResponse }) => functionResponse.name)).toEqual(names);
  },
);

test('Anthropic gets keys that it accepts, and the tool gets its own', async () => {
  const format = 'anthropic';
  expect(schemaOf('odata', format)).toEqual(
    object({ _filter: string, page_size_: number, any: {} }, { required: ['_filter'] }),
  );
  const events = encode(format, [{ id: 'a', name: 'odata', input: { _filter: 'x', page_size_: 2 } }]);
  const { results } = await runTurn(decodeStream(events, { format }), repl);
  expect(results[0].value.input).toEqual({ $filter: 'x', 'page[size]': 2 });
});

test("tools past a provider's limit are left to cells", async () => {
  const many = Object.fromEntries(Array.from({ length: 130 }, (_, index) => [`t${index}`, tools.a_b]));
  await using large = await createRepl({ tools: many, speculation: 'off' });
  expect([declared('openai-chat', undefined, large).length, declared('anthropic', undefined, large).length]).toEqual([
    127, 130,
  ]);
});

test('tools that cells search for are not defined', async () => {
  await using searching = await createRepl({ tools, toolSearch: { declare: ['tree'] }, speculation: 'off' });
  expect(declared('anthropic', undefined, searching)).toMatchObject([{ name: 'tree' }]);
});

test.each(['javascript', 'python'])('%s describes and calls them all', async (language) => {
  await using other = await createRepl({ language, tools, speculation: 'off' });
  for (const name of Object.keys(tools)) expect(other.describe()).toContain(name);
  const names = JSON.stringify(NAMES);
  const code =
    language === 'python'
      ? `[tools[n]()["tool"] for n in ${names}]`
      : `Promise.all(${names}.map(async (n) => (await tools[n]()).tool))`;
  expect((await other.run(`await ${code}`)).value).toEqual(NAMES);
});

describe('a refusal', () => {
  const row = object({ kind: string }, { required: ['kind'], additionalProperties: false });
  const validate = createValidator(object({ rows: { anyOf: [{ type: 'array', items: row }, { type: 'null' }] } }));

  test.each([
    [{}, 'rows.1: Instance does not have required property "kind"'],
    [{ kind: 1 }, 'rows.1.kind: Instance type "number" is invalid. Expected "string"'],
    [{ kind: 'a', 'x/é': 1 }, 'rows.1.x/é: This property is not allowed'],
  ])('names the path of %j', async (item, message) => {
    await expect(validate({ rows: [{ kind: 'a' }, item] })).rejects.toThrow(new TypeError(message));
  });

  test('lists only the first few problems', async () => {
    await expect(createValidator(z.array(z.string()))(Array(500).fill(1))).rejects.toThrow(/; 9: [^;]+; and 490 more$/);
  });
});
