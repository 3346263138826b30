import type { ToolShape } from '../../../sandbox/process/protocol.js';
import { isRecord, strings } from '../../common/check.js';
import { builtFile } from '../../common/manifest.js';
import { toJsonSchema } from '../../common/validation.js';
import type { Tool } from '../../types.js';
import type { Language } from '../language.js';
import { agent } from './agent.js';
import { declare, describe } from './describe.js';
import { isIdentifier } from './names.js';
import { readPackages } from './packages.js';
import { createScanners } from './scanner.js';
import { show } from './show.js';

/** A schema may say itself which properties go by position, as that of a Python function does. */
function parametersOf({ inputSchema }: Tool): Pick<ToolShape, 'parameters' | 'positional' | 'rest'> {
  const schema = toJsonSchema(inputSchema, 'input');
  if (schema?.type !== 'object') return {};
  const { properties, 'x-positional': named, 'x-rest': rest } = schema;
  if (!strings.test(named)) return { parameters: isRecord(properties) ? Object.keys(properties) : [] };
  return { parameters: named as string[], positional: true, ...(typeof rest === 'string' && { rest }) };
}

export const python: Language = {
  name: 'python',
  title: 'Python',
  fenceTags: ['python', 'py', 'python3', 'ipython', 'tool_code', 'repl'],
  extensions: ['.py'],
  variableName: {
    test: (name) => typeof name === 'string' && isIdentifier(name) && !/^(tools|__\w+__)$/.test(name),
    expected: 'a Python identifier other than `tools`',
  },
  blocking: true,
  agent,
  words: { unsaved: 'a generator that has started, a task or an open file', nothing: 'None' },
  main: (process) => builtFile(`sandbox/python/${process}/main.js`),
  readPackages,
  parametersOf,
  describe,
  declare,
  show,
  scanners: createScanners,
};
