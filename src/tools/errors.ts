import { getSystemErrorMap } from 'node:util';

/** An error with the `code` that Node's own would have, since programs test for that. */
export function codedError(code: string, message: string): NodeJS.ErrnoException {
  return Object.assign(new Error(message), { code });
}

/** Words an error of the system's for the path that the model gave. Node's own may name a temporary file. */
export function forPath(path: string, error: unknown): unknown {
  const known = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0);
  if (!known) return error;
  const [code, description] = known;
  return codedError(code, code === 'ENOENT' ? `${path} does not exist` : `${path}: ${description} (${code})`);
}
