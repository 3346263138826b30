// A loop whose `done` has yet to stream. The rest of its body may change what later rounds use, or end it.
import { isLoop } from '../shell/nodes.js';
import { factsOf, isUnfinished } from './facts.js';
import { enclosing, spoil, type Frame } from './frames.js';
import type { Unknown } from './unknown.js';

/** How a counter, a flag or an accumulator starts. Any other variable is taken for a constant. */
const STARTING_VALUE = /^[01]?$/;

export function isOpenLoop({ node }: Pick<Frame, 'node'>): boolean {
  return isLoop(node) && isUnfinished(node.body);
}

export function inOpenLoop(): boolean {
  return [...enclosing()].some(isOpenLoop);
}

/** The round has come to the code that is missing. */
export function endOpenRound(loop: Frame, unknown: Unknown): void {
  const { node, state, before } = loop;
  if (!before || !isLoop(node)) return;
  const changed = [...state.env].filter(([name, value]) => before.get(name) !== value).map(([name]) => name);
  const { assigned } = factsOf(node);
  for (const [name, value] of before) {
    const isWaiting = STARTING_VALUE.test(value) && state.env.get(name) === value && !assigned.has(name);
    if (isWaiting && /^[a-z_]/i.test(name) && name !== 'OPTIND') state.env.set(name, unknown);
  }
  if (node.type !== 'While' && node.type !== 'Until') return;
  // Nothing that has streamed would end the loop, unless its condition reads input or a variable that the body changes.
  const words = new Set(node.condition.flatMap(({ sourceText }) => sourceText?.match(/\w+/g) ?? []));
  if (!words.has('read') && !changed.some((name) => words.has(name))) spoil(unknown, loop);
}
