// isolated-vm is an addon for V8, so the sandbox runs on Node whatever the host runs on.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const PROGRAM = process.platform === 'win32' ? 'node.exe' : 'node';
const ASK_MS = 10_000;

let found: string | undefined;

/**
 * A `node` on the path may be Bun under that name, or a version manager's script that needs the host's environment. So
 * it is asked for the real program.
 */
function realPathOf(candidate: string): string | undefined {
  try {
    const args = ['-p', 'process.versions.bun ? "" : process.execPath'];
    const env = { ...process.env, NODE_OPTIONS: '' };
    return execFileSync(candidate, args, { env, encoding: 'utf8', stdio: 'pipe', timeout: ASK_MS }).trim();
  } catch {
    return undefined;
  }
}

/** The path of the Node that runs sandbox processes. Throws if there is none. */
export function findNode(): string {
  if (!process.versions.bun) return process.execPath;
  for (const folder of (process.env.PATH ?? '').split(delimiter)) {
    if (found) break;
    if (folder && existsSync(join(folder, PROGRAM))) found = realPathOf(join(folder, PROGRAM));
  }
  if (found) return found;
  throw new Error(
    "The sandbox runs on Node, also when its host is Bun, and there is no Node on PATH. Install Node, and add its folder to this process's PATH.",
  );
}
