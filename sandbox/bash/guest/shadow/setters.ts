// The rules of the builtins that set variables. Each makes them unknown where its input is.
import { namesRead } from '../shell/builtins.js';
import { printed, type ExecResult } from '../shell/just-bash.js';
import { literalOf, type SimpleCommandNode } from '../shell/nodes.js';
import { declaredBy } from './facts.js';
import { spoil } from './frames.js';
import { unknownResult, type Command, type Rule } from './rule.js';
import { forget, unknownAmong, unknownIn, type Unknown } from './unknown.js';

const VARIABLE = /^([A-Za-z_]\w*)(\[)?/;

function forgetNamed({ shell }: Command, word: string | undefined, unknown: Unknown, isArray = false): void {
  const [, name, subscript] = VARIABLE.exec(word ?? '') ?? [];
  if (name) forget(shell.state, name, unknown, isArray || Boolean(subscript));
}

export const declaration: Rule = async (command) => {
  const { shell, frame, args } = command;
  const options = args.filter((arg) => arg.startsWith('-')).join('');
  const calculates =
    options.includes('i') || args.some((arg) => shell.state.integerVars?.has(VARIABLE.exec(arg)?.[1] ?? ''));
  const carried =
    !calculates && !options.includes('n') && args.every((arg) => !unknownIn(arg) || /^\w+\+?=[^(]/.test(arg));
  if (calculates) frame.watch = 'all';
  if (!frame.spoiled && (carried || !command.unknown)) {
    const result = await command.run();
    if (!frame.spoiled) return result;
  }
  // The variables are declared as they are written, and without their values.
  const unknown = frame.spoiled ?? command.unknown!;
  const words = (frame.node as SimpleCommandNode).args;
  const written = words.map((word) => declaredBy(word)?.name ?? literalOf(word) ?? shell.run.giveUp(unknown));
  if (options.includes('n')) shell.run.giveUp(unknown);
  frame.watch = undefined;
  await command.run(command.name === 'readonly' ? ['-p'] : written);
  for (const word of words) {
    const declared = declaredBy(word);
    if (declared) forget(shell.state, declared.name, unknown, declared.isArray || /[aA]/.test(options));
  }
  return printed();
};

/** `read` and `mapfile`. The lines before the first unknown one can still be read. */
export const reading: Rule = (command) => {
  const { shell, name, args, input } = command;
  const { env, fileDescriptors } = shell.state;
  if (command.unknown) shell.run.giveUp(command.unknown);
  const options = args.filter((arg) => arg.startsWith('-')).join('');
  const firstLine = name === 'read' && options.includes('r') && !/[dnN]/.test(options) && input.indexOf('\n') + 1;
  const unknown =
    unknownIn(env.get('IFS')) ??
    (options.includes('u')
      ? unknownAmong(fileDescriptors?.values() ?? [])
      : unknownIn(firstLine ? input.slice(0, firstLine) : input));
  if (!unknown) return command.run();
  for (const each of namesRead(name, args))
    forgetNamed(command, each, unknown, name !== 'read' || options.includes('a'));
  // It is not known how much of what it inherits it has taken.
  if (input === shell.state.groupStdin) shell.state.groupStdin = unknown;
  return unknownResult(command, unknown, false);
};

export const printing: Rule = (command) => {
  const { name, args, unknown, frame } = command;
  const variable = name === 'printf' && args[0] === '-v' ? args[1] : undefined;
  const finish = (cause: Unknown): ExecResult => {
    if (unknownIn(variable)) command.shell.run.giveUp(cause);
    forgetNamed(command, variable, cause);
    return printed(variable ? '' : cause);
  };
  return unknown ? finish(unknown) : command.run().then((result) => (frame.spoiled ? finish(frame.spoiled) : result));
};

export const arithmetic: Rule = async (command) => {
  const { frame, args } = command;
  if (command.uncounted) command.shell.run.giveUp(command.unknown!);
  frame.watch = 'all';
  spoil(command.unknown);
  const result = command.unknown ? undefined : await command.run();
  const unknown = command.unknown ?? frame.spoiled;
  if (!unknown) return result!;
  for (const [name] of args.join(' ').matchAll(/[A-Za-z_]\w*/g)) forgetNamed(command, name, unknown);
  return unknownResult(command, unknown, false);
};
