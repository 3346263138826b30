// How the objects of a copy are made in the shadow.
import { PARENT } from '../../common/marks.js';
import type { Globals, Services } from '../environment.js';
import { Restorer } from '../restorer.js';
import type { Box } from './log.js';
import type { Runtime } from './runtime.js';
import { UNKNOWN } from './unknown.js';

/** What the shadow transform makes of a statement or a stored function. */
export type Linker<Result> = (
  runtime: Runtime,
  doubts: Runtime['doubts'],
  unknown: object,
  link: (name: string) => Box,
) => Result;

/** `topLevel` gives the box of a top-level variable that a copied function refers to. */
export function createRestorer(
  runtime: Runtime,
  services: Services,
  roots: Globals,
  texts: ReadonlyMap<number, string>,
  topLevel: (name: string) => Box,
): Restorer {
  const compiled = new Map<string, string>();
  return new Restorer({
    roots,
    lost: UNKNOWN,
    text: (id) => texts.get(id)!,
    box: () => ({ value: UNKNOWN, epoch: 0 }),
    promise() {
      const future = runtime.tasks.future();
      return [future, (state, result) => void Object.assign(future, { state, result, locked: true })];
    },
    compile(source) {
      if (!compiled.has(source)) compiled.set(source, services.compile(source, []));
      return compiled.get(source)!;
    },
    function: (linker, captured) => {
      const link = (name: string): Box => (captured.get(name) as Box | undefined) ?? topLevel(name);
      if (captured.get(PARENT)?.value === UNKNOWN) return UNKNOWN;
      return (linker as Linker<object>).call(captured.get('this')?.value, runtime, runtime.doubts, UNKNOWN, link);
    },
  });
}
