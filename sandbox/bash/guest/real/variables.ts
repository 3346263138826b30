// The host's `get` and `set`.
import type { Variable } from '../../common/messages.js';
import type { State } from '../shell/just-bash.js';

/** An indexed array is a list, without its gaps, and an associative one an object. */
export function getVariable({ env, arrays }: State, name: string): Variable | undefined {
  const array = arrays.get(name);
  if (!array) return env.get(name);
  if (array.kind === 'associative') return Object.fromEntries(array.elements);
  return [...array.elements].sort(([a], [b]) => Number(a) - Number(b)).map(([, value]) => value);
}

/** Replaces the variable, whatever it was declared as. */
export function setVariable(state: State, name: string, value: string | string[]): void {
  const { env, arrays, associativeArrays, integerVars, namerefs } = state;
  for (const names of [env, arrays, associativeArrays, integerVars, namerefs]) names?.delete(name);
  if (typeof value === 'string') env.set(name, value);
  else arrays.set(name, { kind: 'indexed', elements: new Map(value.map((item, index) => [String(index), item])) });
}
