import { toText } from '../../../sandbox/bash/common/text.js';
import { builtFile } from '../../common/manifest.js';
import type { Language } from '../language.js';
import { agent } from './agent.js';
import { declare, describe } from './describe.js';
import { definitionsIn } from './prelude.js';
import { createScanners } from './scanner.js';
import { wordsOf } from './words.js';

export const bash: Language = {
  name: 'bash',
  title: 'Bash',
  fenceTags: ['bash', 'sh', 'shell', 'repl'],
  extensions: ['.sh', '.bash'],
  variableName: {
    test: (name) => typeof name === 'string' && /^[A-Za-z_]\w*$/.test(name),
    expected: 'the name of a shell variable',
  },
  blocking: true,
  agent,
  words: { unsaved: 'a job', nothing: 'unset' },
  main: (process) => builtFile(`sandbox/bash/${process}/main.js`),
  parametersOf: wordsOf,
  describe,
  declare,
  definitionsIn,
  show(value) {
    try {
      return toText(value);
    } catch {
      return String(value);
    }
  },
  scanners: createScanners,
};
