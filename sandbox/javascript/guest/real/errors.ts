import type { Thrown } from './guest-events.js';

const MAX_MESSAGE_CHARS = 20_000;

export function describeThrown(thrown: unknown, print: (value: unknown) => string): Thrown {
  try {
    const { name, message, stack, toolName } = Object(thrown) as Partial<Thrown>;
    const text = typeof message === 'string' ? message : typeof thrown === 'string' ? thrown : print(thrown);
    return {
      name: typeof name === 'string' ? name : 'Error',
      message: text.slice(0, MAX_MESSAGE_CHARS),
      stack: `${stack}`,
      toolName: typeof toolName === 'string' ? toolName : undefined,
    };
  } catch {
    return { name: 'Error', message: 'Something was thrown that cannot be printed.', stack: '' };
  }
}
