import { PARENT } from '../../common/marks.js';
import type { SavedState } from '../../../process/state.js';
import { evaluate, type Globals, type Services } from '../environment.js';
import { Restorer, type Captured } from '../restorer.js';
import type { Variables } from './variables.js';

/** Gives a fresh isolate a saved state. A closure reaches its captured variables through a `with` over their boxes. */
export function restoreInto(variables: Variables, state: SavedState, roots: Globals, services: Services): void {
  const texts = new Map(state.texts);
  const restorer = new Restorer({
    roots,
    lost: undefined,
    text: (id) => texts.get(id)!,
    box: () => ({ value: undefined }),
    function(source: string, captured: Map<string, Captured>): object {
      const scope = Object.create(null) as Globals;
      const names = [...captured.keys()].filter((name) => name !== 'this' && name !== PARENT);
      for (const name of names) {
        const box = captured.get(name)!;
        Object.defineProperty(scope, name, { get: () => box.value, set: (value) => (box.value = value) });
      }
      const make = evaluate(`${services.compile(source, names)}\n//# sourceURL=restored`) as () => object;
      return Reflect.apply(make, captured.get('this')?.value, [scope, captured.get(PARENT)?.value]) as object;
    },
  });
  const values = restorer.restore(state.segments);
  state.segments.forEach(({ name }, index) => variables.set(name, values[index]));
}
