import { builtFile } from '../../common/manifest.js';
import type { Language } from '../language.js';
import { parametersOf } from '../parameters.js';
import { agent } from './agent.js';
import { declare, describe } from './describe.js';
import { isIdentifier } from './names.js';
import { readPackages } from './packages.js';
import { definitionsIn } from './prelude.js';
import { createScanners } from './scanner.js';
import { show } from './show.js';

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
  definitionsIn,
  show,
  scanners: createScanners,
};
