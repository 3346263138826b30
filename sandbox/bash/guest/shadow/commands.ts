// What a builtin or a utility gives when some of its input is unknown. By default it is not run, and its output and status
// are unknown. The others set variables, change the shell, or only pass their input on.
import { READS_LINES } from '../shell/builtins.js';
import { printed, type ExecResult } from '../shell/just-bash.js';
import { readXargsOptions } from '../shell/utilities.js';
import { DECLARATION } from './facts.js';
import { unknownResult, type Command, type Rule } from './rule.js';
import { arithmetic, declaration, printing, reading } from './setters.js';
import { unknownAmong, unknownIn, unknownInState } from './unknown.js';

const READS_NO_INPUT =
  /^(echo|printf|test|\[|basename|dirname|seq|expr|date|sleep|pwd|ls|find|stat|which|mkdir|mktemp|rm|rmdir|cp|mv|ln|touch|chmod)$/;
const CHANGES_FILES = /^(rm|rmdir|cp|mv|ln|mkdir|mktemp|touch|chmod|tee|split)$/;
/** The arguments with which other utilities change files, or show variables that they are not given. */
const WRITING: Record<string, RegExp> = {
  sed: /^-\w*i|^--in-place|(^|[/;\s\d$][gip]*)w\s/,
  sort: /^-\w*o|^--output/,
  awk: /print.*[>|]|system|^-f/s,
  find: /^-(exec|delete)/,
};
const DRAWS: Record<string, RegExp> = { awk: /rand/ };
const SHOWS_VARIABLES: Record<string, RegExp> = { awk: /ENVIRON|^-f/, jq: /\$ENV|\benv\b/ };

function matches(patterns: Record<string, RegExp>, { name, args }: Command): boolean {
  return Object.hasOwn(patterns, name) && args.some((arg) => patterns[name]!.test(arg));
}

const utility: Rule = async (command) => {
  const { shell, frame, name, input } = command;
  let unknown = command.unknown ?? (READS_NO_INPUT.test(name) ? undefined : unknownIn(input));
  if (matches(SHOWS_VARIABLES, command)) unknown ??= unknownInState(shell.state);
  if (name === 'date') unknown ??= shell.run.unknown({ kind: 'value', name });
  if (!unknown) {
    // It may be a script's file, which `exit` only leaves.
    Object.assign(frame, { watch: 'all', isSubshell: true });
    const result = await command.run();
    if (!(unknown = frame.spoiled)) return result;
  }
  if (matches(DRAWS, command)) shell.run.doubtDraws(unknown);
  if (name.includes('/') || CHANGES_FILES.test(name) || matches(WRITING, command))
    shell.run.machine.fs.doubtAll(unknown);
  return unknownResult(command, unknown, name !== 'test' && name !== '[');
};

/** It changes the shell itself, in a way that cannot be followed unless its arguments are known. */
const strict: Rule = async ({ shell, frame, unknown, run }) => {
  const result = unknown ? undefined : await run();
  return result && !frame.spoiled ? result : shell.run.giveUp(unknown ?? frame.spoiled!);
};

/** It looks inside none of its arguments, or leaves that to the command that it runs. */
const passing: Rule = async (command) => {
  const { shell, frame, unknown, uncounted } = command;
  if (uncounted && /^(command|builtin|exec)$/.test(command.name)) shell.run.giveUp(unknown!);
  if (uncounted) shell.run.machine.fs.doubtAll(unknown);
  const result = uncounted ? printed() : await command.run();
  const cause = unknown ?? frame.spoiled;
  if (!cause || unknownIn(result.stdout)) return result;
  return unknownResult(command, cause);
};

/** With no arguments, or only options, it lists variables. */
function listing(rule: Rule): Rule {
  return (command) => {
    const lists = command.args.every((arg) => /^-[A-Za-z]*$/.test(arg)) || /^-\w*p/.test(command.args[0] ?? '');
    const unknown =
      lists && (command.name !== 'set' || command.args.length === 0) && unknownInState(command.shell.state);
    return unknown ? unknownResult(command, unknown) : rule(command);
  };
}

const leaving: Rule = (command) => {
  const { shell, args, unknown } = command;
  shell.status = unknown ? { unknown } : args.length === 0 ? shell.lastStatus : undefined;
  return command.run(unknown ? ['0'] : args);
};

const xargs: Rule = (command) => {
  const { shell, args, input } = command;
  const unknown = command.unknown ?? unknownIn(input);
  if (!unknown) return command.run();
  const [name = 'echo'] = readXargsOptions(args).command;
  const tool = shell.run.machine.tools.get(name);
  if (tool) shell.run.callUnknown(tool, undefined, unknown, shell.line);
  else if (name !== 'echo' && name !== 'printf') shell.run.machine.fs.doubtAll(unknown);
  return unknownResult(command, unknown);
};

const shift: Rule = (command) => {
  const unknown = unknownIn(command.shell.state.env.get('#'));
  return unknown ? unknownResult(command, unknown, false) : strict(command);
};

const wait: Rule = async ({ shell, args, unknown, run }) => {
  const result = await run(unknown ? [] : args);
  shell.status = args.length > 0 ? shell.jobStatus : undefined;
  return result;
};

/** A subscript is arithmetic, which may name a variable. */
const unset: Rule = (command) => {
  const names = command.args.flatMap((arg) => /\[.*/s.exec(arg)?.[0].match(/\w+/g) ?? []);
  const unknown = unknownAmong(names.map((name) => command.shell.state.env.get(name) ?? ''));
  return strict({ ...command, unknown: command.unknown ?? unknown });
};

const getopts: Rule = (command) => {
  command.frame.watch = 'all';
  return strict(command);
};

const RULES: [names: RegExp, rule: Rule][] = [
  [/^(echo|printf)$/, printing],
  [DECLARATION, listing(declaration)],
  [READS_LINES, reading],
  [/^(return|exit)$/, leaving],
  [/^(:|true|false|jobs)$/, ({ run }) => run()],
  [/^(break|continue|cd|pushd|popd|shopt|eval|source|\.|alias|trap)$/, strict],
  [/^unset$/, unset],
  [/^getopts$/, getopts],
  [/^set$/, listing((command) => (command.args[0] === '--' && !command.uncounted ? command.run() : strict(command)))],
  [/^shift$/, shift],
  [/^(command|builtin|exec|timeout|time|bash|sh)$/, passing],
  [/^env$/, listing(passing)],
  [
    /^(printenv|compgen)$/,
    (command) => utility({ ...command, unknown: command.unknown ?? unknownInState(command.shell.state) }),
  ],
  [/^tee$/, (command) => (command.unknown ? utility(command) : command.run())],
  [/^wait$/, wait],
  [/^let$/, arithmetic],
  [/^xargs$/, xargs],
];

const rules = new Map<string, Rule>();

export function foresee(command: Command): Promise<ExecResult> | ExecResult {
  const { name } = command;
  if (!rules.has(name)) rules.set(name, RULES.find(([names]) => names.test(name))?.[1] ?? utility);
  return rules.get(name)!(command);
}
