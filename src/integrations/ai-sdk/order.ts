// The SDK runs a message's calls all at once. A cell must see the edit that the model made before it, and not the one
// that it made after, so a cell waits for the calls before it and is waited for by those after it. Other calls still
// overlap each other. Only calls that start are waited for: one that is denied or left to the client never does.
import { setImmediate } from 'node:timers/promises';

export interface CallOrder {
  /** A call's input is complete. The SDK says so in the model's order. */
  announce(id: string): void;
  /** A call is about to run. Resolves when it may. */
  start(id: string, isCell: boolean): Promise<void>;
  finish(id: string): void;
}

interface Started {
  isCell: boolean;
  finished: Promise<void>;
  finish(): void;
}

export function createCallOrder(): CallOrder {
  const announced = new Set<string>();
  const started = new Map<string, Started>();
  return {
    announce: (id) => void announced.add(id),
    async start(id, isCell) {
      // A call that was approved in a later request starts without being announced again.
      announced.add(id);
      let finish!: () => void;
      started.set(id, { isCell, finished: new Promise((resolve) => (finish = resolve)), finish });
      // The calls of one message start within the same task, though not always in order.
      await setImmediate();
      const ids = [...announced];
      const earlier = ids.slice(0, ids.indexOf(id)).map((other) => started.get(other));
      await Promise.all(earlier.map((call) => (isCell || call?.isCell) && call?.finished));
    },
    finish: (id) => started.get(id)?.finish(),
  };
}
