// The model's instructions. The text depends on the tools alone, never on their order, the REPL's state or its
// speculation level, so a prompt cache holds from turn to turn.
import { toJsonSchema } from '../../common/validation.js';
import type { JsonSchema, Tool } from '../../types.js';
import { byName, fenced, isSchema, propertiesOf, typeNamesOf, type Property } from '../schemas.js';
import { isBuiltIn, isPlainName } from './names.js';
import { createStubWriter, docstring, indent, literal, noteOn, type StubWriter } from './stubs.js';

const INSTRUCTIONS = `\
You have a persistent Python REPL. Each piece of code that you send is a cell.
- You see what the cell prints, and the value of its last expression, as in a notebook. Top-level \`await\` works.
- Variables, imports, functions and classes persist from cell to cell. What a cell assigned before an error stays assigned.
- Long output is cut. Keep large results in variables, and print only what you need to see.
- \`display(mimeType=..., data=...)\` attaches an image or a file to the result, so that you can see it. \`data\` is bytes or base64 text.
- You can import the standard library, but cannot install packages. There is no network, subprocess or file of the host's: only tools reach the world.`;

const TOOL_INSTRUCTIONS = `\
- The tools below are already defined. Call them as plain functions, and await only those marked \`async\`. A failed call raises \`ToolError\`, which you can catch.
- Results are plain dicts, lists, strings and numbers. The types below only describe them, and are not defined.
- \`name.map(inputs)\` calls a tool on every input at once, and returns the results in order.
- Do as much as you can in one cell: loop, branch and pass one tool's result to the next.`;

const LINE_WIDTH = 100;
const NEVER_A_DICT: unknown[] = ['string', 'integer', 'number', 'boolean', 'null', 'array'];

interface Signature {
  parameters: string[];
  /** What the docstring says about them. */
  notes: string[];
}

function labelled(label: string, note: string): string[] {
  return note ? [`${label}: ${note}`] : [];
}

/** The properties that may be given by position, in order, as far as a signature that Python accepts can show them. */
function positionalOf(input: JsonSchema, properties: Property[]): Property[] {
  const named = input['x-positional'];
  const first = properties[0]?.schema;
  // Without that mark, a dict that is the only argument is taken as the whole input, and not as the first property.
  const isUnambiguous = isSchema(first) && typeNamesOf(first).every((type) => NEVER_A_DICT.includes(type));
  const listed = Array.isArray(named)
    ? [...new Set(named)].flatMap((name) => properties.filter((property) => property.name === name))
    : properties.filter(() => isUnambiguous);
  const afterOptional = listed.findIndex(({ required }, i) => required && listed[i - 1]?.required === false);
  return afterOptional < 0 ? listed : listed.slice(0, afterOptional);
}

/** An object's properties become parameters. Any other input, or one whose keys cannot be keywords, is one argument. */
function signatureOf(input: JsonSchema | undefined, hint: string, stubs: StubWriter): Signature {
  if (!input) return { parameters: ['*args', '**kwargs'], notes: [] };
  const annotate = stubs.open(input, hint);
  const properties = propertiesOf(input);
  const isPlainObject = input.type === 'object' && !(input.$ref ?? input.allOf ?? input.anyOf ?? input.oneOf);
  if (!isPlainObject || !properties.every(({ name }) => isPlainName(name))) {
    return { parameters: [`input: ${annotate(input, hint)}`, '/'], notes: labelled('input', noteOn(input)) };
  }

  const declare = ({ name, schema, required }: Property): string => {
    const fallback = isSchema(schema) && 'default' in schema ? literal(schema.default) : '...';
    return `${name}: ${annotate(schema, `${hint} ${name}`)}${required ? '' : ` = ${fallback}`}`;
  };
  const rest = properties.find(({ name }) => name === input['x-rest']);
  const single = properties.filter((property) => property !== rest);
  const positional = positionalOf(input, single);
  const keywords = single.filter((property) => !positional.includes(property));

  const parameters = positional.map(declare);
  if (rest) parameters.push(`*${rest.name}: ${annotate(isSchema(rest.schema) ? rest.schema.items : true, hint)}`);
  else if (keywords.length > 0) parameters.push('*');
  parameters.push(...keywords.map(declare));
  if (input.additionalProperties && !properties.some(({ name }) => name === 'kwargs')) {
    parameters.push(`**kwargs: ${annotate(input.additionalProperties, `${hint} value`)}`);
  }
  const notes = properties.flatMap(({ name, schema }) => labelled(name, noteOn(schema, 'default')));
  return { parameters, notes: [noteOn(input), ...notes].filter(Boolean) };
}

function declareTool(name: string, tool: Tool, stubs: StubWriter): string {
  const { parameters, notes } = signatureOf(toJsonSchema(tool.inputSchema, 'input'), `${name} input`, stubs);
  const output = toJsonSchema(tool.outputSchema, 'output');
  const result = output ? stubs.open(output, `${name} output`)(output, `${name} output`) : 'Any';
  const details = [...notes, ...labelled('Returns', noteOn(output))].join('\n');
  const doc = docstring(`${tool.description ?? ''}\n\n${details}`);

  const isGlobal = isPlainName(name) && !isBuiltIn(name);
  const start = `${tool.blocking === false ? 'async ' : ''}def ${isGlobal ? name : '_'}`;
  const line = `${start}(${parameters.join(', ')}) -> ${result}:`;
  const fits = line.length <= LINE_WIDTH || parameters.length === 0;
  const head = fits ? line : `${start}(\n${indent(parameters.map((text) => `${text},`))}\n) -> ${result}:`;
  const usage = isGlobal ? '' : `# Call this one as tools[${literal(name)}](...)\n`;
  return `${usage}${head}${doc.length > 0 ? `\n${indent(doc)}` : ' ...'}`;
}

export function declare(tools: readonly (readonly [string, Tool])[]): string {
  const stubs = createStubWriter();
  const functions = tools.map(([name, tool]) => declareTool(name, tool, stubs));
  return [...stubs.declarations, ...functions].join('\n\n');
}

/** Instructions for the model, and typed stubs of the tools. */
export function describe(tools: Readonly<Record<string, Tool>>): string {
  const sorted = byName(tools);
  if (sorted.length === 0) return `${INSTRUCTIONS}\n- This REPL has no tools.`;
  return `${INSTRUCTIONS}\n${TOOL_INSTRUCTIONS}\n\n${fenced('python', declare(sorted))}`;
}
