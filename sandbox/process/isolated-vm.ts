import { createRequire } from 'node:module';
import type IsolatedVm from 'isolated-vm';

export type Ivm = typeof IsolatedVm;

/** Throws an error that says how to mend a missing or mismatched binary. */
export function loadIsolatedVm(): Ivm {
  try {
    return createRequire(import.meta.url)('isolated-vm') as Ivm;
  } catch (cause) {
    const reason = String((cause as Error).message).split('\n')[0];
    throw new Error(
      `isolated-vm cannot be loaded on Node ${process.version}: ${reason}\n` +
        'Its binary is missing or was built for another Node. Delete node_modules and any lockfile entry for it, then ' +
        'run `npm install` with this Node and with install scripts allowed. Node 20 needs isolated-vm 5 and a C++ ' +
        'compiler, Node 22 needs version 6, and later Nodes need version 7.',
      { cause },
    );
  }
}
