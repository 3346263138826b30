import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { tool } from 'sptc';

let calls = 0;

export default {
  slow: tool({ effect: 'pure', execute: () => sleep(1000) }),
  double: tool({ effect: 'pure', execute: (n) => sleep(10, n * 2) }),
  count: tool({ effect: 'pure', execute: () => ++calls }),
  never: tool({ effect: 'pure', execute: (_, { signal }) => once(signal, 'abort') }),
  save: tool({ execute: () => sleep(10) }),
};
