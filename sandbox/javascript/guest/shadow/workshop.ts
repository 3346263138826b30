// How the objects of a copy are made in the shadow.
import { PARENT } from '../../common/marks.js';
import { evaluate, type Globals, type Services } from '../environment.js';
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
  const linkers = new Map<string, Linker<object>>();
  return new Restorer({
    roots,
    lost: UNKNOWN,
    text: (id) => texts.get(id)!,
    box: () => ({ value: UNKNOWN, epoch: 0 }),
    function: (source, captured) => {
      if (!linkers.has(source)) linkers.set(source, evaluate(services.compile(source, [])) as Linker<object>);
      const link = (name: string): Box => (captured.get(name) as Box | undefined) ?? topLevel(name);
      if (captured.get(PARENT)?.value === UNKNOWN) return UNKNOWN;
      return linkers.get(source)!.call(captured.get('this')?.value, runtime, runtime.doubts, UNKNOWN, link);
    },
  });
}
