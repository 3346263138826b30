import type { SavedState } from '../../process/state.js';
import type { RestoreStep } from '../guest/real/restore.js';

/** How much text enters the isolate at once. */
const STEP_CHARS = 500_000;

function* batches<Key>(entries: [Key, string][]): Iterable<[Key, string][]> {
  let batch: [Key, string][] = [];
  let chars = 0;
  for (const entry of entries) {
    batch.push(entry);
    if ((chars += entry[1].length) < STEP_CHARS) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Cuts a restore into steps, so that the isolate never has to hold the copy beside the state. */
export function* restoreSteps({ segments, texts }: SavedState): Iterable<RestoreStep> {
  for (const batch of batches(texts)) yield { type: 'texts', texts: batch };
  const all = segments.flatMap(({ name, chunks }) => chunks.map((chunk): [string, string] => [name, chunk]));
  for (const type of ['declare', 'fill'] as const) for (const chunks of batches(all)) yield { type, chunks };
  yield { type: 'assign', roots: segments.map(({ name, root }) => [name, root]) };
}
