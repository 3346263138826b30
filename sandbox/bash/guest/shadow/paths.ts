// Where a pass cannot tell which way the cell goes, it takes every way, each on a copy. When the ways meet again, whatever
// differs between them is unknown.
import { copyState, LimitError, type ControlFlow, type ShellArray, type State } from '../shell/just-bash.js';
import { isLoop } from '../shell/nodes.js';
import { enclosing, frames, Landings, unwatched, type Frame, type Snapshot } from './frames.js';
import type { ShadowRun } from './shadow-run.js';
import { forget, unknownIn, unknownShape, unknownValue, type Unknown } from './unknown.js';

/** What `declare` can say of a variable that changes later assignments to it. */
const ATTRIBUTES = [
  'integerVars',
  'lowercaseVars',
  'uppercaseVars',
  'readonlyVars',
  'namerefs',
  'associativeArrays',
] as const;

function sameArray(ours: ShellArray | undefined, theirs: ShellArray | undefined): boolean {
  if (!ours || !theirs || ours.elements.size !== theirs.elements.size) return false;
  return [...ours.elements].every(([key, value]) => theirs.elements.get(key) === value);
}

/** What changes the meaning of later words and statuses, apart from variables. */
function settingsOf(state: State): string {
  const { cwd, functions, options, shoptOptions } = state;
  const attributes = ATTRIBUTES.map((attribute) => [...(state[attribute] ?? [])].sort());
  return JSON.stringify([cwd, functions.size, options.noglob, options.pipefail, shoptOptions, attributes]);
}

/** A variable that is local on only one path may or may not be put back when its function returns. */
function joinLocals({ localScopes }: State, theirs: State, unknown: Unknown): void {
  const [own, other] = [localScopes.at(-1), theirs.localScopes[localScopes.length - 1]];
  if (!own || !other) return;
  for (const name of [...own.keys(), ...other.keys()]) if (own.has(name) !== other.has(name)) own.set(name, unknown);
}

function joinState(run: ShadowRun, ours: State, theirs: State, unknown: Unknown): boolean {
  const sameFunctions = [...theirs.functions].every(([name, { body }]) => ours.functions.get(name)?.body === body);
  // Nothing that follows could be known.
  if (!sameFunctions || settingsOf(ours) !== settingsOf(theirs)) run.giveUp(unknown);
  joinLocals(ours, theirs, unknown);
  const differs = (name: string): boolean =>
    ours.env.get(name) !== theirs.env.get(name) || ours.exportedVars.has(name) !== theirs.exportedVars.has(name);
  const scalars = [...new Set([...ours.env.keys(), ...theirs.env.keys()])].filter(
    (name) => name !== '?' && differs(name) && !unknownIn(ours.env.get(name)),
  );
  for (const name of theirs.exportedVars) ours.exportedVars.add(name);
  const arrays = [...new Set([...ours.arrays.keys(), ...theirs.arrays.keys()])].filter((name) => {
    const array = ours.arrays.get(name);
    return name !== 'PIPESTATUS' && !(array && unknownShape(array)) && !sameArray(array, theirs.arrays.get(name));
  });
  // A mark in the middle of a scalar stands for all of it, since nothing may look inside.
  for (const name of scalars) ours.env.set(name, unknownValue(name, unknown));
  for (const name of arrays) forget(ours, name, unknown, true);
  const input =
    ours.groupStdin !== theirs.groupStdin &&
    ours.groupStdin !== undefined &&
    unknownIn(ours.groupStdin) !== ours.groupStdin;
  if (input) ours.groupStdin = unknown;
  const descriptors = [...(ours.fileDescriptors ?? [])].filter(([number, text]) => {
    return text !== (theirs.fileDescriptors?.get(number) ?? text) && unknownIn(text) !== text && !text.startsWith('__');
  });
  for (const [number] of descriptors) ours.fileDescriptors!.set(number, unknown);
  return input || scalars.length + arrays.length + descriptors.length > 0;
}

/** Joins another path to the one that the pass is on: without a `state`, only its files. Says whether anything has become unknown. */
export function join(run: ShadowRun, state: State | undefined, other: Snapshot, unknown: Unknown): boolean {
  const files = run.machine.fs.join(other.files, unknown);
  return unwatched(() => state !== undefined && joinState(run, state, other.state, unknown)) || files;
}

export function snapshot(run: ShadowRun, state: State): Snapshot {
  return { state: copyState(state), files: run.machine.fs.copy() };
}

/** Whether this is `break`, `exit` or the like, rather than the end of the pass. */
export function isExit(thrown: unknown): thrown is ControlFlow {
  return !(thrown instanceof LimitError);
}

/** The frame at which an exit ends, and whether at the end of its round. */
export function targetOf({ name, levels = 1 }: ControlFlow): [frame: Frame, where: 'end' | 'round'] {
  let loops = 0;
  let target = frames.current!;
  for (target of enclosing()) {
    const leavesLoop = (name === 'BreakError' || name === 'ContinueError') && isLoop(target.node) && ++loops >= levels;
    if (leavesLoop) return [target, name === 'BreakError' ? 'end' : 'round'];
    if (target.isSubshell || (name === 'ReturnError' && target.returns)) break;
  }
  return [target, 'end'];
}

/** Notes an exit that only might be taken, with how things stood there. The pass goes on as if it was not. */
export function mightExit(run: ShadowRun, exit: ControlFlow, path: Snapshot, unknown: Unknown, unlikely = false): void {
  const [target, where] = targetOf(exit);
  const isError = !/^(Break|Continue|Return)Error$/.test(exit.name) && exit.exitCode !== 0;
  unlikely ||= isError && run.level !== 'cautious';
  for (const frame of enclosing()) {
    if (frame === target) break;
    unlikely ||= Boolean(frame.unlikely);
  }
  const landings = (target[where] ??= new Landings());
  if (!unlikely) landings.doubt ??= unknown;
  // No later command is affected by a cell that has failed.
  if (target.parent || !unlikely) landings.paths.push({ ...path, unknown, unlikely, draws: run.draws });
}

/** Joins the paths that end here. Says why there were any, and whether all are unlikely. */
export function land(
  run: ShadowRun,
  frame: Frame,
  where: 'end' | 'round',
): { unknown: Unknown; unlikely: boolean } | undefined {
  const { paths = [], doubt } = frame[where] ?? {};
  frame[where] = undefined;
  for (const path of paths) {
    if (path.draws !== run.draws) run.doubtDraws(path.unknown);
    join(run, where === 'end' && frame.isSubshell ? undefined : frame.state, path, path.unknown);
  }
  return paths[0] && { unknown: doubt ?? paths[0].unknown, unlikely: !doubt };
}
