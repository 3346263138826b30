// What a case may have beyond one REPL and its cells. Most cases have none of these, and the rest have a few, so that
// the costly kinds stay rare and a failure points at its cause.
import fc from 'fast-check';

/** How often each kind is drawn, against the others. */
const WEIGHTS = {
  neighbours: 60,
  stamps: 60,
  children: 28,
  approvals: 60,
  'slow-approvals': 12,
  'listener-aborts': 32,
  kills: 1,
  snapshots: 16,
  suspensions: 16,
  'pending-keys': 40,
  'private-fields': 40,
  promises: 40,
};

export type Kind = keyof typeof WEIGHTS;
export const KINDS = Object.keys(WEIGHTS) as Kind[];

/** A slow approval drops the early reads of its own REPL only, so a neighbour may rightly miss what changed during it. */
function compatible(kinds: Kind[]): Kind[] {
  return kinds.includes('neighbours') ? kinds.filter((kind) => kind !== 'slow-approvals') : kinds;
}

/** One to three of the `possible` kinds, or else exactly those that are `chosen`. */
export function someKinds(possible: Kind[], chosen?: Kind[]): fc.Arbitrary<Kind[]> {
  const kind = fc.oneof(...possible.map((name) => ({ weight: WEIGHTS[name], arbitrary: fc.constant(name) })));
  const kinds = chosen ? fc.constant(chosen) : fc.noBias(fc.uniqueArray(kind, { minLength: 1, maxLength: 3 }));
  return kinds.map(compatible);
}

/** Whether the state comes back from a copy, and so must hold only what a copy keeps. */
export const restores = (kinds: Kind[]) =>
  kinds.some((kind) => kind === 'kills' || kind === 'snapshots' || kind === 'suspensions');
