// Runs a simple command in a pass, once its words are expanded: a tool, a function, or one of commands.ts.
import type { ToolShape } from '../../../process/protocol.js';
import { DISPLAY, toolArguments } from '../shell/arguments.js';
import { printed, type ExecResult, type Invocation } from '../shell/just-bash.js';
import { isOutput, literalOf, type Redirection, type SimpleCommandNode } from '../shell/nodes.js';
import { wordsOf } from '../shell/rewrites.js';
import { foresee } from './commands.js';
import { DECLARATION } from './facts.js';
import { frames, type Frame } from './frames.js';
import { endOpenRound } from './open-loops.js';
import type { ShadowShell } from './shadow-shell.js';
import { forgetAssigned } from './spoiling.js';
import { UNFINISHED, UNKNOWN_PARAMETERS, unknownAmong, unknownIn, type Unknown } from './unknown.js';

/** Puts one mark in place of all the words from the first that is not sound. Gives how many words that was. */
function dropSpoiled(shell: ShadowShell, frame: Frame, unknown: Unknown, invocation: Invocation): number {
  const node = frame.node as SimpleCommandNode;
  const args = wordsOf(node).slice(1);
  const sound = frame.facts!.soundWords - 1;
  forgetAssigned(frame, unknown);
  if (sound < 0) shell.run.giveUp(unknown);
  if (sound < args.length && !DECLARATION.test(invocation[0]))
    invocation[1] = [...invocation[1].slice(0, sound), unknown];
  if (!node.redirections.every(isOutput)) invocation[3] = unknown;
  return args.length - sound;
}

/** With `lacksWords`, not even the names of its flags are all known. */
async function callTool(
  shell: ShadowShell,
  [tool, words]: [ToolShape, string[]],
  invocation: Invocation,
  lacksWords: boolean,
): Promise<ExecResult> {
  const { run, line } = shell;
  const input = words.length === 0 ? shell.takeInput(tool, invocation) : '';
  if (tool === DISPLAY) return printed();
  const marks = [...words, input].filter(unknownIn).join('');
  const args = toolArguments(tool, words, input);
  const known = lacksWords || words.length === 0 ? undefined : args[0];
  const result = marks ? run.callUnknown(tool, known, marks, line) : await run.call(tool, args, line);
  const unknown = unknownIn(result.stderr);
  shell.status = unknown ? { unknown, likely: true } : undefined;
  return result;
}

function isFixedOutput(redirection: Redirection): boolean {
  return isOutput(redirection) && redirection.target.type === 'Word' && literalOf(redirection.target) !== undefined;
}

/** `original` runs it as the real shell would. */
export async function invokeInPass(
  shell: ShadowShell,
  invocation: Invocation,
  original: (invocation: Invocation) => Promise<ExecResult>,
): Promise<ExecResult> {
  const frame = frames.current!;
  const { spoiled } = frame;
  // `command` and `exec` come here a second time, with the rest of their words.
  const dropped = spoiled && !frame.invoked ? dropSpoiled(shell, frame, spoiled, invocation) : 0;
  const [name, args, , stdin, skipFunctions] = invocation;
  const run = (words = args): Promise<ExecResult> => original(invocation.with(1, words) as Invocation);
  Object.assign(frame, { invoked: name, watch: undefined, returns: name === 'source' || name === '.' });
  shell.status = undefined;
  if (unknownIn(name)) shell.run.giveUp(name);

  const call = shell.toolOf(invocation);
  if (call) return callTool(shell, call, invocation, dropped > 1);
  if (name === UNFINISHED) {
    const unknown = shell.run.unknown({ kind: 'unfinished' });
    endOpenRound(frame.parent!, unknown);
    shell.status = { unknown };
    return printed(unknown);
  }
  if (!skipFunctions && shell.state.functions.has(name)) {
    // just-bash opens the redirections of a definition outside any command, where nothing watches what they read.
    if (!shell.state.functions.get(name)!.redirections.every(isFixedOutput))
      shell.run.giveUp(shell.run.unknown({ kind: 'value', name: `the redirection of ${name}` }));
    frame.calls = { unknownCount: dropped > 0 ? spoiled : undefined };
    return run(dropped > 0 ? [...args, ...Array<string>(UNKNOWN_PARAMETERS).fill(spoiled!)] : args);
  }
  const input = stdin || (shell.state.groupStdin ?? '');
  return foresee({ shell, frame, name, args, input, unknown: unknownAmong(args), uncounted: dropped > 0, run });
}
