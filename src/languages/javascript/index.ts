import { inspect } from 'node:util';
import { FENCE_TAGS } from '../../../sandbox/javascript/common/fence-tags.js';
import { builtFile } from '../../common/manifest.js';
import type { Language } from '../language.js';
import { agent } from './agent.js';
import { declare, describe } from './describe.js';
import { definitionsIn } from './prelude.js';
import { createScanners } from './scanner.js';

const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;
const RESERVED = /^(undefined|NaN|Infinity|tools|\$sptc.*)$/;

export const javascript: Language = {
  name: 'javascript',
  title: 'JavaScript or TypeScript',
  fenceTags: FENCE_TAGS,
  extensions: ['.js', '.mjs', '.ts', '.mts'],
  variableName: {
    test: (name) => typeof name === 'string' && IDENTIFIER.test(name) && !RESERVED.test(name),
    expected: 'a JavaScript identifier other than `tools`',
  },
  blocking: false,
  agent,
  words: { unsaved: 'a pending promise, a generator or a WeakMap', nothing: 'undefined' },
  main: (process) => builtFile(`sandbox/javascript/${process}/main.js`),
  describe,
  declare,
  definitionsIn,
  show: (value, chars) =>
    inspect(value, { depth: 4, maxArrayLength: 50, maxStringLength: chars, customInspect: false }),
  scanners: createScanners,
};
