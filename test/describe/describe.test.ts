import ts from 'typescript';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { describe } from '../../src/languages/javascript/describe.js';

const define = (options = {}) => ({ effect: 'write', execute() {}, ...options });
const declarations = (tools) => /^(`{3,})ts\n([^]*)\n\1$/m.exec(describe(tools))[2];

function typeErrors(code) {
  const options = { strict: true, noEmit: true, lib: ['lib.es5.d.ts'], types: [] };
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (name) => (name === 'cell.ts' ? code : readFile(name));
  const diagnostics = ts.getPreEmitDiagnostics(ts.createProgram(['cell.ts'], options, host));
  return diagnostics.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
}

test('declares tools from their schemas and descriptions', () => {
  const tools = {
    search: define({
      description: 'Finds pages.',
      inputSchema: z.object({ query: z.string().describe('Keywords.'), limit: z.int().min(1).default(5) }),
      outputSchema: z.array(z.object({ url: z.string(), kind: z.enum(['page', 'file']) })),
    }),
    'read-file': define({ blocking: true, inputSchema: { type: 'string', description: 'A path.' } }),
    bare: define(),
  };
  expect(declarations(tools)).toBe(`\
declare const tools: {
  bare: (...args: any[]) => Promise<any>;
  /** @param input A path. */
  "read-file": (input: string) => any;
  /** Finds pages. */
  search: (input: {
    /** Keywords. */
    query: string;
    /** @default 5 @minimum 1 */
    limit?: number;
  }) => Promise<Array<{ url: string; kind: "page" | "file" }>>;
};`);
});

test('the text does not depend on the order of the tools', () => {
  const [a, b] = [define({ description: 'A' }), define({ description: 'B' })];
  expect(describe({ a, b })).toBe(describe({ b, a }));
});

test('says so when there are no tools', () => {
  expect(describe({})).toMatch(/has no tools\.$/);
});

test('the declarations compile, accept valid calls and refuse invalid ones', () => {
  const tree = z.object({
    name: z.string(),
    get children() {
      return z.array(tree);
    },
  });
  const code = declarations({
    new: define({ description: 'Globs such as **/*.ts.\r\n```js\nexample()\n```', inputSchema: tree }),
    mixed: define({
      inputSchema: {
        properties: {
          pair: { type: 'array', prefixItems: [{ type: 'integer' }, { type: ['string', 'null'] }] },
          both: { allOf: [{ $ref: '#/$defs/a~1b' }, { properties: { y: { const: 2 } }, required: ['y'] }] },
          'odd key': { oneOf: [{ type: 'boolean' }, { type: 'object', additionalProperties: { type: 'number' } }] },
          remote: { $ref: 'other.json' },
        },
        $defs: { 'a/b': { type: 'object', properties: { x: { type: 'string', nullable: true } } } },
      },
    }),
    none: define({ inputSchema: { type: 'object', properties: {} } }),
    dated: define({ inputSchema: z.date() }),
  });
  const calls = `
    tools.new({ name: 'a', children: [{ name: 'b', children: [] }] });
    tools.mixed({ pair: [1, null], both: { x: null, y: 2 }, 'odd key': { n: 1 }, remote: 1 });
    tools.none();
    tools.dated(new Date());
    // @ts-expect-error
    tools.new({ name: 'a', children: [{ name: 1, children: [] }] });
    // @ts-expect-error
    tools.mixed({ both: { y: 3 } });`;
  expect(typeErrors(code + calls)).toEqual([]);
});

test('a part that is referred to many times is written once', () => {
  const pair = (level) => ({ prefixItems: Array(2).fill({ $ref: `#/$defs/d${level + 1}` }), type: 'array' });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, level) => [`d${level}`, pair(level)]));
  expect(declarations({ deep: define({ inputSchema: { $ref: '#/$defs/d0', $defs } }) }).length).toBeLessThan(3000);
});
