// The model's instructions. The text depends on the tools alone, never on their order, the REPL's state or its
// speculation level, so a prompt cache holds from turn to turn.
import { BUILTINS } from '../../../sandbox/bash/common/names.js';
import { toJsonSchema } from '../../common/validation.js';
import type { JsonSchema, Tool } from '../../types.js';
import { createTypeWriter, type TypeWriter } from '../javascript/declarations.js';
import { byName, constraintsOf, fenced, isSchema, propertiesOf } from '../schemas.js';
import { wordsOf } from './words.js';

const INSTRUCTIONS = `\
You have a persistent Bash shell. Each piece of code that you send is a cell.
- You see the cell's output and standard error, and its exit status if that is not 0.
- Variables, arrays, functions, options, the working directory and files persist from cell to cell. \`exit\` ends only the cell, and an EXIT trap runs when the cell ends.
- Long output is cut. Keep large results in variables or files, and print only what you need to see.
- \`display --mimeType TYPE --data BASE64\` attaches an image or a file to the result, so that you can see it. It takes the same as JSON on standard input.
- The usual utilities are there, such as grep, sed, awk, sort, cut, tr, find, xargs and jq. There is no \`kill\`, \`bc\` or Python.
- Files are in memory. There is no network, and no program or file of the host's: only tools reach the world.`;

const TOOL_INSTRUCTIONS = `\
- The tools below are commands. A tool's input is its first argument, or an object made of \`--name value\` pairs, or else its standard input. A tool replaces a utility of the same name, which is then /bin/NAME.
- A tool prints a string result as it is, and any other as JSON, whose type is given below as in TypeScript. A failed call prints to standard error, and has status 1.
- \`&\` with \`wait\`, and \`xargs -P\`, make calls at once.
- Do as much as you can in one cell: loop, branch and pass one tool's result to the next.`;

function quote(word: string): string {
  return /^\w[\w.-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function comment(text: string): string[] {
  return text.trim()
    ? text
        .trim()
        .split(/\r\n?|\n/)
        .map((line) => `# ${line}`.trimEnd())
    : [];
}

/** A schema's description and its constraints. */
function noteOn(schema: unknown): string {
  if (!isSchema(schema)) return '';
  const constraints = constraintsOf(schema).map((key) => `${key}=${JSON.stringify(schema[key])}`);
  return [schema.description, constraints.length > 0 && `(${constraints.join(', ')})`].filter(Boolean).join(' ');
}

/** The words after a tool's name, and what its comment says of them. */
function usageOf(name: string, tool: Tool, types: TypeWriter): { words: string[]; notes: string[] } {
  const input = toJsonSchema(tool.inputSchema, 'input');
  const { parameters, wordType, wordTypes = {} } = wordsOf(tool);
  if (!input || (!parameters && !wordType)) return { words: ['INPUT'], notes: [] };
  const properties = propertiesOf(input);
  const hasFlags =
    input.type === 'object' && properties.every((property) => /^[A-Za-z_$][\w$.-]*$/.test(property.name));
  if (!hasFlags || (properties.length === 0 && input.additionalProperties)) {
    const label = wordType === 'string' ? 'TEXT' : 'JSON';
    const type = types.write(input, `${name} input`);
    const note = [type !== 'string' && type, noteOn(input)].filter(Boolean).join('. ');
    return { words: [label], notes: note ? [`${label}: ${note}`] : [] };
  }
  const words = properties.map(({ name: flag, required }) => {
    const type = wordTypes[flag];
    const word = `--${flag}${type === 'boolean' ? '' : type === 'string' || type === 'string[]' ? ' TEXT' : ' JSON'}`;
    return (required ? word : `[${word}]`) + (type?.endsWith('[]') ? '...' : '');
  });
  const notes = properties.flatMap(({ name: flag, schema }) => {
    // A part of the schema refers to the definitions of the whole.
    const part: JsonSchema = { $defs: input.$defs, definitions: input.definitions, ...(isSchema(schema) && schema) };
    const type = types.write(part, `${name} ${flag}`);
    const note = [!/^(string|boolean|unknown)$/.test(type) && type, noteOn(schema)].filter(Boolean).join('. ');
    return note ? [`--${flag}: ${note}`] : [];
  });
  return { words, notes: [noteOn(input), ...notes] };
}

function declareTool(name: string, tool: Tool, types: TypeWriter): string {
  const { words, notes } = usageOf(name, tool, types);
  const output = toJsonSchema(tool.outputSchema, 'output');
  const prints = output
    ? [`Prints: ${[types.write(output, `${name} output`), noteOn(output)].filter(Boolean).join('. ')}`]
    : [];
  const command = BUILTINS.has(name) || quote(name) !== name ? `tools ${quote(name)}` : name;
  return [...[tool.description ?? '', ...notes, ...prints].flatMap(comment), [command, ...words].join(' ')].join('\n');
}

/** The usage of each tool, under a comment. */
export function declare(tools: readonly (readonly [name: string, tool: Tool])[]): string {
  const types = createTypeWriter();
  const usages = tools.map(([name, tool]) => declareTool(name, tool, types));
  return [...types.aliases.map((alias) => comment(alias).join('\n')), ...usages].join('\n\n');
}

/** Instructions for the model, and the usage of the tools. */
export function describe(tools: Readonly<Record<string, Tool>>): string {
  if (Object.keys(tools).length === 0) return `${INSTRUCTIONS}\n- This REPL has no tools.`;
  return `${INSTRUCTIONS}\n${TOOL_INSTRUCTIONS}\n\n${fenced('bash', declare(byName(tools)))}`;
}
