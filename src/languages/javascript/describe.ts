// The model's instructions. The text depends on the tools alone, never on their order, the REPL's state or its
// speculation level, so a prompt cache holds from turn to turn.
import { comment, createTypeWriter, propertyName, type TypeWriter } from './declarations.js';
import { toJsonSchema } from '../../common/validation.js';
import type { Tool } from '../../types.js';
import { byName, fenced } from '../schemas.js';

const INSTRUCTIONS = `\
You have a persistent JavaScript REPL. Each piece of code that you send is a cell. TypeScript works too.
- Top-level \`await\` and \`return\` work. You see what the cell prints with \`console.log\`, and the value of its last expression.
- Variables, functions and classes persist from cell to cell, and can be declared again. What a cell assigned before an error stays assigned.
- Long output is cut. Keep large results in variables, and print only what you need to see.
- \`display({ mimeType, data })\` attaches an image or a file to the result, so that you can see it. \`data\` is bytes or base64 text.
- There is no \`import\`, \`require\`, \`fetch\`, \`process\`, file system or network: only tools reach the world. The language's built-ins exist, as do \`URL\`, \`URLSearchParams\`, \`TextEncoder\`, \`TextDecoder\`, \`atob\`, \`btoa\`, \`structuredClone\`, \`setTimeout\`, \`performance.now\` and \`crypto.randomUUID\`.`;

const TOOL_INSTRUCTIONS = `\
- Call a tool as \`tools.name(input)\`, or just \`name(input)\` where the name is a free identifier. Await those that return a promise. A failed call throws an error that you can catch.
- Do as much as you can in one cell: loop, branch and pass one tool's result to the next.`;

function declareTool(name: string, tool: Tool, types: TypeWriter): string {
  const input = toJsonSchema(tool.inputSchema, 'input');
  const required = input?.required as readonly string[] | undefined;
  const optional = input?.type === 'object' && !required?.length && input === tool.inputSchema;
  const parameters = input ? `input${optional ? '?' : ''}: ${types.write(input, `${name} input`)}` : '...args: any[]';
  const output = toJsonSchema(tool.outputSchema, 'output');
  const value = output ? types.write(output, `${name} output`) : 'any';
  const doc = comment([
    tool.description,
    input?.description && `@param input ${String(input.description)}`,
    output?.description && `@returns ${String(output.description)}`,
  ]);
  return `${doc}${propertyName(name)}: (${parameters}) => ${tool.blocking ? value : `Promise<${value}>`};`;
}

export function declare(tools: readonly (readonly [string, Tool])[]): string {
  const types = createTypeWriter();
  const members = tools.map(([name, tool]) => declareTool(name, tool, types)).join('\n');
  return [...types.aliases, `declare const tools: {\n${members.replace(/^/gm, '  ')}\n};`].join('\n');
}

/** Instructions for the model, and TypeScript declarations of the tools. */
export function describe(tools: Readonly<Record<string, Tool>>): string {
  const sorted = byName(tools);
  if (sorted.length === 0) return `${INSTRUCTIONS}\n- This REPL has no tools.`;
  return `${INSTRUCTIONS}\n${TOOL_INSTRUCTIONS}\n\n${fenced('ts', declare(sorted))}`;
}
