import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { tool } from 'sptc';

let calls = 0;
let open;
const opened = new Promise((resolve) => (open = resolve));

export default {
  // Returns only once `double(3)` has begun, so a cell that awaits it first finishes only by speculation.
  gate: tool({ effect: 'pure', execute: () => opened }),
  slow: tool({ effect: 'pure', execute: () => sleep(500) }),
  double: tool({
    effect: 'pure',
    execute(n) {
      if (n === 3) open();
      return sleep(10, n * 2);
    },
  }),
  count: tool({ effect: 'pure', execute: () => ++calls }),
  never: tool({ effect: 'pure', execute: (_, { signal }) => once(signal, 'abort') }),
  build: tool({ execute: (steps, { progress }) => steps.forEach(progress) }),
  save: tool({ execute: () => sleep(10) }),
};
