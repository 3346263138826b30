import { afterAll, describe } from 'vitest';
import { startPlainPython, type PlainPython } from '../support/plain-python.js';
import { pythonVersion } from '../support/python-link.js';
import { pythonDialect } from './python/index.js';
import { testEquivalence } from './suite.js';

describe.skipIf(!pythonVersion())('Python', () => {
  let python: PlainPython | undefined;
  afterAll(() => python?.[Symbol.dispose]());
  testEquivalence(
    pythonDialect(() => (python ??= startPlainPython())),
    { cases: 150, casesPerKind: 3, lanes: { off: 1, cautious: 1, balanced: 2, aggressive: 1 } },
  );
});
