// The `trap` builtin. Only the cell's own EXIT trap runs. No signal is ever sent, so a trap for one has nothing to do.
import type { CellRun } from './cell-run.js';
import { printed, type ExecResult, type State } from './just-bash.js';

const EXIT = /^(EXIT|0)$/i;
const OTHER_EVENT = /^(ERR|DEBUG|RETURN)$/i;

export function trap(run: CellRun, { bashPid }: State, args: readonly string[]): ExecResult {
  const words = args[0] === '--' ? args.slice(1) : args;
  if (words.length === 0 || /^-[lp]+$/.test(args[0]!)) return printed('', 'bash: trap: traps cannot be listed\n');
  const [first, ...events] = words.length === 1 ? ['-', ...words] : words;
  const action = first === '-' ? '' : first!;
  const inSubshell = bashPid !== run.machine.initial.bashPid;
  if (!inSubshell && events.some((event) => EXIT.test(event))) run.setExitTrap(action);
  const lost = events.filter((event) => action && (OTHER_EVENT.test(event) || (inSubshell && EXIT.test(event))));
  const notes = lost.map(
    (event) => `bash: trap: this ${event} trap will not run. Only the cell's own EXIT trap does.\n`,
  );
  return printed('', notes.join(''));
}
