import { unpack } from '../../../sandbox/process/pack.js';
import type { SavedState } from '../../../sandbox/process/state.js';
import type { RealSandbox } from '../sandbox/real-client.js';

/**
 * The variables, and the changed built-ins, that `state` does not hold whole and that these cells may use, directly or
 * through the functions in it. That is judged from the code, since a use may lie beyond the place where it is suspended.
 */
export async function unsavedUses(real: RealSandbox, state: SavedState, sources: string[]): Promise<string[]> {
  const { segments, texts, changed = [] } = state;
  if (changed.length === 0 && !segments.some(({ partial }) => partial)) return [];
  const byName = new Map(segments.map((segment) => [segment.name, segment]));
  const read = new Set<string>();
  let request = { sources, segments: [] as SavedState['segments'], texts: [] as SavedState['texts'] };
  while (request.sources.length + request.segments.length > 0) {
    const names = unpack((await real.demand({ type: 'reads', ...request })).value!) as string[];
    const fresh = new Set(names.filter((name) => !read.has(name)));
    for (const name of fresh) {
      read.add(name);
      // A segment cannot be read without these, even if they have been sent before.
      for (const dependency of byName.get(name)?.dependencies ?? []) fresh.add(dependency);
    }
    const next = [...fresh].flatMap((name) => byName.get(name) ?? []);
    const needed = new Set(next.flatMap((segment) => segment.texts));
    request = { sources: [], segments: next, texts: texts.filter(([id]) => needed.has(id)) };
  }
  return [
    ...segments.filter(({ name, partial }) => partial && read.has(name)).map(({ name }) => name),
    ...changed.filter((path) => read.has(path.slice(path.lastIndexOf('.')))),
  ];
}
