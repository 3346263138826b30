import { clipMessage } from '../../../process/clip.js';
import type { Thrown } from './guest-events.js';

export function describeThrown(thrown: unknown, print: (value: unknown) => string, outputChars: number): Thrown {
  try {
    const { name, message, stack, toolName } = Object(thrown) as Partial<Thrown>;
    const text = typeof message === 'string' ? message : typeof thrown === 'string' ? thrown : print(thrown);
    return {
      name: typeof name === 'string' ? name : 'Error',
      message: clipMessage(text, outputChars),
      stack: `${stack}`,
      toolName: typeof toolName === 'string' ? toolName : undefined,
    };
  } catch {
    return { name: 'Error', message: 'Something was thrown that cannot be printed.', stack: '' };
  }
}
