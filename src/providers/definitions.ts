import { languageNamed } from '../languages/index.js';
import type { Repl } from '../types.js';
import { replInput } from '../streaming/repl-tool.js';
import { providerFor } from './formats/index.js';
import { checkDefinitionArguments, codeToolName } from './arguments.js';
import { aliasesOf } from './names.js';
import { hasParameters, parametersOf } from './parameters.js';
import type { Declaration } from './provider.js';
import type { Definitions, Format } from './wire-types.js';
import type { DefinitionOptions } from './types.js';

function declareCode(repl: Repl, name: string): Declaration {
  // Keys beside the code are ignored, so the schema need not forbid them.
  const { type, properties, required } = replInput(languageNamed(repl.language));
  return { name, description: repl.describe().toWellFormed(), schema: { type, properties, required } };
}

function declareTool(repl: Repl, name: string): Declaration {
  if (!Object.hasOwn(repl.tools, name)) throw new TypeError(`The REPL has no tool named ${name}`);
  const tool = repl.tools[name]!;
  if (tool.inputSchema && !hasParameters(tool)) {
    throw new TypeError(`The inputSchema of ${name} has no JSON Schema form, so a model cannot be told its arguments`);
  }
  return {
    name,
    ...(tool.description && { description: tool.description.toWellFormed() }),
    schema: parametersOf(tool),
  };
}

/** Those that have a schema, less any that cells are to search for or that the provider has no room for. */
function defaultTools({ tools, toolSearch }: Repl, codeTool: string | false, most: number): string[] {
  const names = Object.keys(tools).filter((name) => hasParameters(tools[name]!));
  if (codeTool === false) return names;
  const declared = new Set(typeof toolSearch === 'object' ? toolSearch.declare : []);
  return names.filter((name) => !toolSearch || declared.has(name)).slice(0, most - 1);
}

/** The request fields that offer the REPL and its tools to a model, and that ask for their arguments to stream. */
export function toolDefinitions<F extends Format>(repl: Repl, options: DefinitionOptions<F>): Definitions<F> {
  checkDefinitionArguments(repl, options);
  const provider = providerFor(options.format);
  const codeTool = codeToolName(repl, options);
  if (codeTool !== false && !provider.tools.name.test(codeTool)) {
    throw new TypeError(`A provider will refuse the name "${codeTool}": use up to 64 letters, digits, _ and -`);
  }
  const aliases = aliasesOf(Object.keys(repl.tools), codeTool);
  const names = options.tools ?? defaultTools(repl, codeTool, provider.tools.most);
  const declarations = [...new Set(names)].map((name): Declaration => {
    const { schema, ...named } = declareTool(repl, name);
    const isAccepted = name !== codeTool && provider.tools.name.test(name);
    return { ...named, name: isAccepted ? name : aliases.get(name)!, schema: provider.adapt?.(schema) ?? schema };
  });
  if (codeTool !== false) declarations.unshift(declareCode(repl, codeTool));
  if (declarations.length === 0) throw new TypeError('There is nothing to define: name some tools, or a codeTool');
  return provider.define(declarations, { ...options, parallel: options.parallel ?? true, codeTool });
}
