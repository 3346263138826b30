// What a node's place in the script means for it. just-bash hands the shell one node at a time, without its parent, so
// the shell notes a node's role as it passes the parent.
import type { CommandNode, PipelineNode, StatementNode } from './nodes.js';

/** Which of a command's streams have a destination of their own, and whether it is a stage of a pipeline. */
export interface Role {
  out: boolean;
  err: boolean;
  stage: boolean;
}

const roles = new WeakMap<CommandNode, Role>();
const foreground = new WeakMap<StatementNode, StatementNode>();

/** The pipelines that have `&&` or `||` after them, with their statements. */
export const tested = new WeakMap<PipelineNode, StatementNode>();

export function roleOf(command: CommandNode): Role | undefined {
  return roles.get(command);
}

export function noteRedirected(command: CommandNode): void {
  roles.set(command, { out: true, err: true, stage: false });
}

export function noteList(statement: StatementNode): void {
  for (const pipeline of statement.pipelines.slice(0, -1)) tested.set(pipeline, statement);
}

export function noteStages({ commands, pipeStderr }: PipelineNode): void {
  if (commands.length === 1) return;
  for (const [index, command] of commands.entries())
    roles.set(command, { out: index < commands.length - 1, err: pipeStderr?.[index] ?? false, stage: true });
}

export function inForeground(statement: StatementNode): StatementNode {
  if (!foreground.has(statement)) foreground.set(statement, { ...statement, background: false });
  return foreground.get(statement)!;
}
