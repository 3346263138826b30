import { printed, type ExecResult } from '../shell/just-bash.js';
import type { Frame } from './frames.js';
import type { ShadowShell } from './shadow-shell.js';
import type { Unknown } from './unknown.js';

/** A builtin or a utility that a pass has come to. */
export interface Command {
  shell: ShadowShell;
  frame: Frame;
  name: string;
  args: string[];
  /** Its standard input, whether its own or inherited. */
  input: string;
  /** The first unknown among its arguments. With `uncounted`, the last argument stands for any number of them. */
  unknown: Unknown | undefined;
  uncounted: boolean;
  run(args?: string[]): Promise<ExecResult>;
}

/** Runs a command, or gives what is known of it without running it. */
export type Rule = (command: Command) => Promise<ExecResult> | ExecResult;

export function unknownResult({ shell }: Command, unknown: Unknown, prints = true): ExecResult {
  shell.status = { unknown };
  return prints ? printed(unknown, unknown) : printed();
}
