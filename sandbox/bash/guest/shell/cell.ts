import type { CellEnding } from '../../common/messages.js';
import { Halt } from './cell-run.js';
import { resultOfThrow } from './children.js';
import { LimitError, type ControlFlow, type State } from './just-bash.js';
import { statementOf, wordOf, type CommandNode, type ScriptNode, type StatementNode, type WordNode } from './nodes.js';
import type { Shell } from './shell.js';

/** After one of these, bash goes on with the next line. */
const PASSING = /^(ArithmeticError|BraceExpansionError|BreakError|ContinueError)$/;

/** Drops what belongs to one cell, and what a cell that was cut short may have left. */
function tidy(state: State): void {
  Object.assign(state, { groupStdin: undefined, inCondition: false, processSubstitutions: [], hashTable: new Map() });
  // In a shell that lasts, `set -n` could never be undone.
  state.options.noexec = false;
}

function explain(thrown: ControlFlow, status: number, line: number): CellEnding['error'] {
  if (status === 0) return undefined;
  if (thrown.name === 'ExitError')
    return { name: 'ExitError', message: `The cell exited with status ${status}.`, line };
  const message =
    thrown.name === 'ErrexitError'
      ? `A command failed with status ${status}, and \`set -e\` is on.`
      : (thrown.stderr?.trimEnd().split('\n').at(-1) ?? thrown.message).replace(/^bash: /, '');
  return { name: 'ExitError', message, line };
}

function setStatus(state: State, status: number): void {
  state.env.set('?', String((state.lastExitCode = status)));
}

/** Runs statements and waits for their jobs. Says too whether something such as `exit` cut them short. */
async function runStatements(shell: Shell, statements: StatementNode[]): Promise<[CellEnding, exited: boolean]> {
  const { run, state } = shell;
  const ending: CellEnding = { ran: true, status: 0 };
  let exited = false;
  for (const statement of statements) {
    try {
      ending.status = (await shell.executeStatement(statement)).exitCode;
    } catch (error) {
      const thrown = error as ControlFlow;
      if (error instanceof LimitError || error instanceof RangeError) run.stop(thrown);
      if (run.failure) break;
      ending.status = shell.pass(resultOfThrow(thrown)).exitCode;
      setStatus(state, ending.status);
      if (PASSING.test(thrown.name)) continue;
      ending.error = explain(thrown, ending.status, run.line);
      exited = true;
      break;
    }
  }
  await run.waitForJobs();
  return [ending, exited];
}

/** The cell keeps its ending, unless the trap exits with another status. */
async function runExitTrap(shell: Shell, ending: CellEnding): Promise<CellEnding> {
  const { run, state } = shell;
  const action = run.failure ? '' : run.exitTrap();
  if (!action) return ending;
  const name: WordNode = { type: 'Word', parts: [{ type: 'Literal', value: 'eval' }] };
  const command: CommandNode = {
    type: 'SimpleCommand',
    name,
    args: [wordOf(action)],
    assignments: [],
    redirections: [],
  };
  shell.line = run.line;
  setStatus(state, ending.status);
  const [own, exited] = await runStatements(shell, [statementOf(command)]);
  const last = exited && own.status !== ending.status ? own : ending;
  setStatus(state, last.status);
  return last;
}

/** `exit` ends the cell, and the shell lives on. */
export async function runCell(shell: Shell, { statements }: ScriptNode): Promise<CellEnding> {
  const { run, state } = shell;
  const [beforeTrap] = await runStatements(shell, statements);
  const ending = await runExitTrap(shell, beforeTrap);
  tidy(state);
  const { failure, line } = run;
  if (!failure || failure instanceof Halt) return { ...ending, line };
  // The advice is to change an option of just-bash, which neither the model nor the host can.
  const message = failure.message.replace(/, increase executionLimits\.\w+/, '');
  return { ...ending, error: { name: 'LimitError', message, line } };
}
