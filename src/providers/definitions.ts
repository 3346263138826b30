import type { Repl } from '../core/types.js';
import { CODE_KEY } from './code-argument.js';
import { providerFor } from './formats/index.js';
import { parametersOf } from './parameters.js';
import type { Declaration } from './provider.js';
import type { Definitions, Format } from './shapes.js';
import type { DefinitionOptions, TurnOptions } from './types.js';

/** What every provider accepts. */
const TOOL_NAME = /^[\w-]{1,64}$/;

export function codeToolName(repl: Repl, { codeTool = 'repl' }: Pick<TurnOptions, 'codeTool'>): string | false {
  if (codeTool === false || !Object.hasOwn(repl.tools, codeTool)) return codeTool;
  throw new TypeError(`The REPL has a tool named ${codeTool}: give codeTool another name`);
}

function declareCode(repl: Repl, name: string): Declaration {
  const code = { type: 'string', description: 'The JavaScript or TypeScript to run.' };
  const schema = { type: 'object' as const, properties: { [CODE_KEY]: code }, required: [CODE_KEY] };
  return { name, description: repl.describe(), schema };
}

function declareTool(repl: Repl, name: string): Declaration {
  if (!Object.hasOwn(repl.tools, name)) throw new TypeError(`The REPL has no tool named ${name}`);
  const tool = repl.tools[name]!;
  return { name, ...(tool.description && { description: tool.description }), schema: parametersOf(tool) };
}

/** The request fields that offer the REPL and its tools to a model, and that ask for their arguments to stream. */
export function toolDefinitions<F extends Format>(repl: Repl, options: DefinitionOptions<F>): Definitions<F> {
  const provider = providerFor(options?.format);
  const { format, parallel = true } = options;
  if (options.freeform && format !== 'openai-responses') throw new TypeError('freeform is for openai-responses only');
  if (options.vertex && format !== 'gemini') throw new TypeError('vertex is for gemini only');
  if (!parallel && format === 'gemini') {
    throw new TypeError('Gemini has no switch for parallel calls: pass serial to runTurn instead');
  }

  const codeTool = codeToolName(repl, options);
  const names = options.tools ?? Object.keys(repl.tools).filter((name) => repl.tools[name]!.inputSchema);
  const declarations = [
    ...(codeTool === false ? [] : [declareCode(repl, codeTool)]),
    ...[...new Set(names)].map((name) => declareTool(repl, name)),
  ];
  if (declarations.length === 0) throw new TypeError('There is nothing to define: name some tools, or a codeTool');
  const refused = declarations.find(({ name }) => !TOOL_NAME.test(name));
  if (refused) {
    throw new TypeError(`A provider will refuse the name "${refused.name}": use up to 64 letters, digits, _ and -`);
  }
  return provider.define(declarations, { ...options, parallel, codeTool });
}
