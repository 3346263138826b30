import { createRequire } from 'node:module';
import type IsolatedVm from 'isolated-vm';

export type Ivm = typeof IsolatedVm;

/** npm installs the version that suits its Node. pnpm and Bun take the newest, so Node 22 needs the second of these. */
const PACKAGES = ['isolated-vm', 'isolated-vm-6'];

const NODE_20 =
  'Node 20 needs isolated-vm 5, which is compiled as it installs, with a C++ compiler and Python. With npm, delete ' +
  'node_modules and any lockfile entry for it, then run `npm install` with this Node and with install scripts allowed. ' +
  'With pnpm or Bun, move to Node 22 or later, or first override isolated-vm with "^5.0.4" and allow its build.';
const LATER_NODES =
  'Its binary is missing or was built for another Node. Delete node_modules and any lockfile entry for it, then ' +
  'install again with this Node, as by `npm install`, and with optional dependencies. Node 22 needs isolated-vm 6, and ' +
  'later Nodes need version 7. On a platform for which it has no binary, allow its install script.';

/** Throws an error that says how to mend a missing or mismatched binary. */
export function loadIsolatedVm(): Ivm {
  let cause: Error | undefined;
  for (const name of PACKAGES) {
    try {
      return createRequire(import.meta.url)(name) as Ivm;
    } catch (error) {
      cause ??= error as Error;
    }
  }
  const reason = String(cause!.message).split('\n')[0];
  const remedy = parseInt(process.versions.node) < 22 ? NODE_20 : LATER_NODES;
  throw new Error(`isolated-vm cannot be loaded on Node ${process.version}: ${reason}\n${remedy}`, { cause });
}
