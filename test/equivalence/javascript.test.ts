import { javascript } from './javascript/index.js';
import { testEquivalence } from './suite.js';

testEquivalence(javascript, {
  cases: 300,
  casesPerKind: 5,
  onRedis: ['neighbours', 'children', 'stamps'],
  lanes: { off: 1, cautious: 2, balanced: 4, aggressive: 3 },
});
