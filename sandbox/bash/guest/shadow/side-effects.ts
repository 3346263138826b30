// What a spoiled command may or may not do besides setting the variables that it names: end a subshell, draw a random
// number, or evaluate a variable that holds an assignment. These are rare, so a pass does not try to follow them.
import type { State } from '../shell/just-bash.js';
import { DECLARATION, namesIn } from './facts.js';
import { enclosing, unwatched, type Frame } from './frames.js';
import type { ShadowRun } from './shadow-run.js';
import type { Unknown } from './unknown.js';

const NOT_ARITHMETIC = /\w\s+\w|[^\w\s()[\]{}+\-*/%<>=!&|^~?:,#$]/;
const ASSIGNS = /\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)/;

/** Arithmetic evaluates the text of each variable that it names, and of those that the text names. */
function reachesAssignment({ env, arrays }: State, first: Iterable<string>): boolean {
  const names = new Set(first);
  for (const name of names) {
    for (const text of [env.get(name) ?? '', ...(arrays.get(name)?.elements.values() ?? [])]) {
      if (NOT_ARITHMETIC.test(text)) continue;
      if (ASSIGNS.test(text)) return true;
      for (const [next] of text.matchAll(/[A-Za-z_]\w*/g)) names.add(next);
    }
  }
  return false;
}

/** The words of `let`, and what is assigned to an integer variable, are arithmetic too. */
function calculatedBy({ node, facts, watch, invoked }: Frame): Iterable<string> {
  const mayCalculate = typeof invoked !== 'string' || invoked === 'let' || DECLARATION.test(invoked);
  return watch === 'all' && mayCalculate ? namesIn(node!) : facts!.calculated;
}

export function doubtSideEffects(run: ShadowRun, frame: Frame, unknown: Unknown): void {
  const { facts, state } = frame;
  if (facts!.draws) run.doubtDraws(unknown);
  // A cell that fails affects no later command, but the parent of a subshell goes on.
  if (facts!.mayExit && [...enclosing()].some(({ isSubshell }) => isSubshell)) run.giveUp(unknown);
  if (unwatched(() => reachesAssignment(state, calculatedBy(frame)))) run.giveUp(unknown);
}
