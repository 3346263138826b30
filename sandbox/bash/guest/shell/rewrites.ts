// Commands that just-bash would run otherwise than bash does, rewritten into ones that it runs as bash does.
import { isOutput, statementOf, type CommandNode, type SimpleCommandNode, type WordNode } from './nodes.js';
import { noteRedirected } from './roles.js';

const NO_WORD: WordNode = { type: 'Word', parts: [] };
const ALL_PARAMETERS: WordNode = {
  type: 'Word',
  parts: [{ type: 'DoubleQuoted', parts: [{ type: 'ParameterExpansion', parameter: '@', operation: null }] }],
};

const rewritten = new WeakMap<CommandNode, CommandNode>();

/** A simple command's name and arguments. */
export function wordsOf({ name, args }: SimpleCommandNode): WordNode[] {
  return name && name !== NO_WORD ? [name, ...args] : args;
}

/**
 * Moves a compound command's input and redirections to a group around it:
 *
 *     for …; done > out      ->      { for …; done; } > out
 *
 * The jobs that it starts can then be waited for before the file is written. And just-bash gives a pipe's text to a
 * group, but not to `for`, `if` or `case`.
 */
function regroup(command: CommandNode): CommandNode {
  const { redirections } = command;
  const inner = { ...command, redirections: [] };
  if (redirections.some(isOutput)) noteRedirected(inner);
  return { type: 'Group', body: [statementOf(inner)], redirections };
}

function once(command: CommandNode, make: () => CommandNode): CommandNode {
  if (!rewritten.has(command)) rewritten.set(command, make());
  return rewritten.get(command)!;
}

export function rewrite(command: CommandNode, hasInput: boolean): CommandNode {
  const { type, redirections } = command;
  if (type === 'SimpleCommand') {
    // just-bash would not split a name such as "$@" into words. Where the name is empty, it takes the first argument.
    const expands = command.name?.parts.some((part) => part.type !== 'Literal');
    return expands ? once(command, () => ({ ...command, name: NO_WORD, args: wordsOf(command) })) : command;
  }
  if (type === 'FunctionDef' || type === 'ArithmeticCommand' || type === 'ConditionalCommand') return command;
  // It would split the parameters of `for x; do` at every space.
  const whole =
    type === 'For' && !command.words ? once(command, () => ({ ...command, words: [ALL_PARAMETERS] })) : command;
  return redirections.length > 0 || (hasInput && type !== 'Group') ? once(whole, () => regroup(whole)) : whole;
}
