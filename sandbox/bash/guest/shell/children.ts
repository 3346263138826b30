// How a child shell starts and ends.
import {
  copyState,
  encodeBytes,
  LimitError,
  printed,
  type ControlFlow,
  type ExecOptions,
  type ExecResult,
  type State,
} from './just-bash.js';

const SYNTAX_ERROR = 2;
const TIMED_OUT = 124;

/** A child has the exported variables and every function. A `$(…)` inside arithmetic is a subshell, and has all. */
export function childState(parent: State, initial: State, exported: object, options: ExecOptions): State {
  const { cwd, env, replaceEnv, stdin, stdinKind, signal, args } = options;
  const bashPid = parent.nextVirtualPid++;
  if (cwd === undefined) return { ...copyState(parent), bashPid };
  const state = copyState({ ...initial, functions: parent.functions });
  for (const [name, value] of Object.entries<string>({ ...(!replaceEnv && exported), ...env, PWD: cwd })) {
    state.env.set(name, value);
    if (/^[A-Za-z_]/.test(name)) state.exportedVars.add(name);
  }
  const groupStdin = stdin === undefined || stdinKind === 'bytes' ? stdin : encodeBytes(stdin);
  return { ...state, bashPid, cwd, groupStdin, signal, extraArgs: args, startTime: parent.startTime };
}

/** After a substitution or a stage of a pipeline, just-bash puts back only the variables. This gives what does the rest. */
export function enterSubshell(state: State): () => void {
  const { cwd, bashPid, options, shoptOptions, functions } = state;
  state.bashPid = state.nextVirtualPid++;
  Object.assign(state, { options: { ...options }, shoptOptions: { ...shoptOptions }, functions: new Map(functions) });
  return () => void Object.assign(state, { cwd, bashPid, options, shoptOptions, functions });
}

/** What `exit`, a fatal error or `timeout` leaves of a shell. A limit ends the whole cell, so it is thrown on. */
export function resultOfThrow(thrown: unknown): ExecResult {
  if (thrown instanceof LimitError) throw thrown;
  const { name, message, stdout, stderr = `bash: ${message}\n`, exitCode } = thrown as ControlFlow;
  const otherwise = /^(ParseException|LexerError)$/.test(name) ? SYNTAX_ERROR : 1;
  return printed(stdout, stderr, name === 'ExecutionAbortedError' ? TIMED_OUT : (exitCode ?? otherwise));
}
