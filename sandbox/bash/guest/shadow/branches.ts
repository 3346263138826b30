// Runs the constructs whose way depends on an unknown: `if`, `&&` and `||`, `case` and loops.
import { LimitError, printed, type ControlFlow, type ExecResult } from '../shell/just-bash.js';
import {
  isLoop,
  statementOf,
  wordOf,
  type CommandNode,
  type LoopNode,
  type NodeOf,
  type StatementNode,
} from '../shell/nodes.js';
import { frames, spoil, type Frame, type Snapshot } from './frames.js';
import { isExit, join, mightExit } from './paths.js';
import type { ShadowShell } from './shadow-shell.js';
import type { Status, Unknown } from './unknown.js';

type Block = readonly StatementNode[];

/** Takes the pass out of just-bash's own handling of a construct, and back to the `owner`, which goes on with `resume`. */
export class Detour extends LimitError {
  readonly owner: object;
  readonly resume: () => Promise<ExecResult>;

  constructor(owner: object, resume: () => Promise<ExecResult>) {
    super('detour');
    this.owner = owner;
    this.resume = resume;
  }
}

/** For a `catch` around `owner`. */
export function resume(thrown: unknown, owner: object): Promise<ExecResult> {
  if (thrown instanceof Detour && thrown.owner === owner) return thrown.resume();
  throw thrown;
}

/** The loops that stand for any number of rounds of another. */
export const standIns = new WeakSet<CommandNode>();

/** Runs a block on a copy. Gives how it left things, unless it took an exit, and the status that it is likely to have. */
async function suppose(
  shell: ShadowShell,
  block: Block,
  unknown: Unknown,
  likely?: boolean,
): Promise<{ path?: Snapshot; succeeds?: boolean }> {
  const { fs } = shell.run.machine;
  const child = shell.fork();
  const files = fs.swap(fs.copy());
  const parent = frames.current;
  const { draws } = shell.run;
  const unlikely = likely === false;
  frames.current = { parent, state: child.state, doubt: likely ? undefined : unknown, unlikely };
  let succeeds: boolean | undefined;
  let exit: ControlFlow | undefined;
  try {
    for (const statement of block) {
      const { exitCode } = await child.executeStatement(statement);
      succeeds = child.status ? child.status.likely : exitCode === 0;
    }
  } catch (thrown) {
    if (!isExit(thrown)) throw thrown;
    exit = thrown;
  } finally {
    frames.current = parent;
  }
  if (shell.run.draws !== draws) shell.run.doubtDraws(unknown);
  const path = { state: child.state, files: fs.swap(files) };
  if (exit) mightExit(shell.run, exit, path, unknown, unlikely);
  return exit ? {} : { path, succeeds };
}

/** Says whether the block has made anything unknown. */
async function maybe(shell: ShadowShell, block: Block, unknown: Unknown): Promise<boolean> {
  const { path } = await suppose(shell, block, unknown);
  return Boolean(path && join(shell.run, shell.state, path, unknown));
}

/** Takes both ways of a test. The one that follows from a call's success is no guess. */
async function either(shell: ShadowShell, { unknown, likely }: Status, ...ways: [Block, Block]): Promise<ExecResult> {
  const order = likely === false ? [1, 0] : [0, 1];
  const endings: { path?: Snapshot; succeeds?: boolean }[] = [];
  for (const way of order) {
    const isLikely = likely === undefined ? undefined : way === order[0];
    endings.push(ways[way]!.length > 0 ? await suppose(shell, ways[way]!, unknown, isLikely) : { succeeds: way === 0 });
  }
  for (const { path } of endings) if (path) join(shell.run, shell.state, path, unknown);
  shell.status = shell.lastStatus = { unknown, likely: likely === undefined ? undefined : endings[0]!.succeeds };
  return printed(unknown, unknown);
}

/** Goes on with `a && b || c` after the pipeline at `index`, whose status is unknown. */
export function restOfList(
  shell: ShadowShell,
  list: StatementNode,
  index: number,
  status: Status,
): Promise<ExecResult> {
  const after = (operator: string): Block => {
    const next = list.operators.indexOf(operator as '&&', index) + 1;
    return next > 0 ? [{ ...list, pipelines: list.pipelines.slice(next), operators: list.operators.slice(next) }] : [];
  };
  return either(shell, status, after('&&'), after('||'));
}

/** Goes on with an `if` after the condition of the clause at `index`. */
function restOfIf(shell: ShadowShell, node: NodeOf<'If'>, index: number, status: Status): Promise<ExecResult> {
  const clauses = node.clauses.slice(index + 1);
  const otherwise = clauses.length > 0 ? [statementOf({ ...node, clauses })] : (node.elseBody ?? []);
  return either(shell, status, node.clauses[index]!.body, otherwise);
}

/** A statement's status is unknown. That matters if it ends a condition of the command in `frame`. */
export function followCondition(shell: ShadowShell, frame: Frame, statement: StatementNode, status: Status): void {
  const { node } = frame;
  if ((node?.type === 'While' || node?.type === 'Until') && statement === node.condition.at(-1))
    spoil(status.unknown, frame);
  if (node?.type !== 'If') return;
  const index = node.clauses.findIndex(({ condition }) => condition.at(-1) === statement);
  if (index >= 0) throw new Detour(frame, () => restOfIf(shell, node, index, status));
}

/** Any number of further rounds. One round is run again and again, until it makes nothing more unknown. */
async function moreRounds(shell: ShadowShell, node: LoopNode, unknown: Unknown): Promise<void> {
  const variable = node.type === 'For' ? node.variable : '_';
  const round: CommandNode = { type: 'For', variable, words: [wordOf(unknown)], body: node.body, redirections: [] };
  standIns.add(round);
  const block = [statementOf(round), ...(node.type === 'While' || node.type === 'Until' ? node.condition : [])];
  // A condition that fails is no error.
  const { inCondition } = shell.state;
  shell.state.inCondition = true;
  // Each run draws the same numbers, or else `mktemp` would make something new unknown for ever.
  const { draws } = shell.run;
  while (await maybe(shell, block, unknown)) {
    frames.current!.repeats = true;
    shell.run.draws = draws;
  }
  shell.state.inCondition = inCondition;
}

/** Goes on with a compound command whose own words were spoiled, or with a loop that may be over. */
export async function restOfCommand(shell: ShadowShell, { node }: Frame, unknown: Unknown): Promise<void> {
  if (isLoop(node)) await moreRounds(shell, node, unknown);
  else if (node?.type === 'Case') for (const { body } of node.items) await maybe(shell, body, unknown);
}
