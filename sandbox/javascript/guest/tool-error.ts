import type { Failure } from '../../process/protocol.js';
import { define } from './environment.js';

const { assign } = Object;
const CLASSES: Record<string, ErrorConstructor> = Object.assign(Object.create(null), {
  Error,
  TypeError,
  RangeError,
  SyntaxError,
  ReferenceError,
});

/** The error that a failed call throws in a cell. Its frames are those of the call, never the host's. */
export function toolError({ name, message, toolName, details }: Failure, stackAtCall = ''): Error {
  const error = new (CLASSES[name] ?? CLASSES.Error!)(message) as Error & Partial<Failure>;
  if (!CLASSES[name]) define(error, 'name', name);
  define(error, 'stack', `${name}: ${message}${stackAtCall.replace(/^.*/, '')}`);
  if (toolName !== undefined) error.toolName = toolName;
  return assign(error, details);
}
