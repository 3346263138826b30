// Checks of the host's own input. Each error names the option and says what it may be.
import { inspect } from 'node:util';

export interface Rule {
  test(value: unknown): boolean;
  expected: string;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const anything: Rule = { test: () => true, expected: 'anything' };
export const record: Rule = { test: (value) => isRecord(value) && !(value instanceof Map), expected: 'an object' };
export const strings: Rule = {
  test: (value) => Array.isArray(value) && value.every((item) => typeof item === 'string'),
  expected: 'an array of strings',
};

export function ofType(type: 'string' | 'boolean' | 'function'): Rule {
  return { test: (value) => typeof value === type, expected: `a ${type}` };
}

export function oneOf(values: readonly string[]): Rule {
  return {
    test: (value) => values.includes(value as string),
    expected: `one of ${values.map((value) => `'${value}'`).join(', ')}`,
  };
}

export function atLeast(minimum: number, unlimited = true): Rule {
  return {
    test: (value) => (Number.isInteger(value) || (unlimited && value === Infinity)) && (value as number) >= minimum,
    expected: `a whole number from ${minimum} up${unlimited ? ', or Infinity' : ''}`,
  };
}

export function check(name: string, value: unknown, { test, expected }: Rule): void {
  if (test(value)) return;
  throw new TypeError(
    `${name} must be ${expected}; got ${inspect(value, { depth: 0, maxStringLength: 60, breakLength: Infinity })}.`,
  );
}

/** Checks an object whose options are all optional. */
export function checkOptions<Options>(name: string, options: Options, rules: Record<keyof Options, Rule>): void {
  check(name, options, record);
  for (const [key, value] of Object.entries(options as object)) {
    if (!Object.hasOwn(rules, key))
      throw new TypeError(`${name} has no option '${key}'. Its options are ${Object.keys(rules).join(', ')}.`);
    if (value !== undefined) check(`${name}.${key}`, value, rules[key as keyof Options]);
  }
}

export function withDefaults<Options extends object>(defaults: Required<Options>, options: Options): Required<Options> {
  return { ...defaults, ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) };
}
