import { describe } from 'vitest';
import { hasBash } from '../support/plain-bash.js';
import { bash } from './bash/index.js';
import { testEquivalence } from './suite.js';

describe.skipIf(!hasBash())('bash', () => {
  testEquivalence(bash, { cases: 48, casesPerKind: 2, lanes: { off: 1, cautious: 1, balanced: 1, aggressive: 1 } });
});
