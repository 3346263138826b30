// just-bash's interpreter, with what a REPL needs besides: tools as commands, output as it happens, jobs that run at
// once, and child shells that know their parent's functions. The shadow extends it.
import type { ToolShape } from '../../../process/protocol.js';
import { BUILTINS } from '../../common/names.js';
import { DISPLAY, readsInput, toolArguments } from './arguments.js';
import { runBuiltin } from './builtins.js';
import type { CellRun } from './cell-run.js';
import { childState, enterSubshell, resultOfThrow } from './children.js';
import { collect, joinResults, subshellRoute, type Job, type Route } from './jobs.js';
import {
  copyState,
  decodeBytes,
  Interpreter,
  printed,
  textOfOutput,
  type ExecOptions,
  type ExecResult,
  type Invocation,
  type State,
} from './just-bash.js';
import { isOutput, type CommandNode, type PipelineNode, type ScriptNode, type StatementNode } from './nodes.js';
import { parseChild } from './parse.js';
import { rewrite } from './rewrites.js';
import { inForeground, noteList, noteStages, roleOf, tested } from './roles.js';

/** A command as it is to be run, which may be a rewriting of the one that was written. */
export interface Performance {
  command: CommandNode;
  stdin: string;
  ownsStdin: boolean;
  isStage?: boolean;
}

export class Shell<Run extends CellRun = CellRun> extends Interpreter {
  readonly run: Run;
  /** The line of the cell that is running. In a function from an earlier cell, that is the line which called it. */
  line = 1;
  route: Route = subshellRoute(false, false);
  #command: CommandNode | undefined;
  /** How deep in substitutions the script that is running is. `eval` and `source` leave it as it was. */
  #depth = 0;

  constructor(run: Run, state: State) {
    const { fs, commands, shellLimits: limits } = run.machine;
    super({ fs, commands, limits, executionScope: run.scope, exec: (...args) => this.execute(...args) }, state);
    this.run = run;
  }

  get state(): State {
    return this.ctx.state;
  }

  /** Another shell, whose output is returned to its caller. */
  fork(state = copyState(this.state)): this {
    const child = new (this.constructor as new (run: Run, state: State) => this)(this.run, state);
    child.line = this.line;
    child.route = subshellRoute(true, true);
    return child;
  }

  override executeScript(script: ScriptNode): Promise<ExecResult> {
    const depth = this.#depth;
    if ((this.ctx.substitutionDepth ?? 0) === depth) return super.executeScript(script);
    this.#depth++;
    return this.substitute(script).finally(() => (this.#depth = depth));
  }

  override async executeStatement(statement: StatementNode): Promise<ExecResult> {
    if (statement.background) return this.startJob(statement).then(() => printed());
    noteList(statement);
    return super.executeStatement(statement);
  }

  override async executePipeline(pipeline: PipelineNode): Promise<ExecResult> {
    const { state } = this;
    const { inCondition } = state;
    noteStages(pipeline);
    // `set -e` is off in a function whose status is tested, which just-bash knows only of `if` and `while`.
    state.inCondition ||= tested.has(pipeline) || pipeline.negated;
    try {
      return this.pass(await super.executePipeline(pipeline));
    } finally {
      state.inCondition = inCondition;
    }
  }

  override async executeCommand(node: CommandNode, stdin: string, ownsStdin = false): Promise<ExecResult> {
    const [line, outer, role] = [this.line, this.#command, roleOf(node)];
    const command = (this.#command = rewrite(node, ownsStdin || stdin !== ''));
    this.run.line = this.line = this.run.lines.get(node) ?? line;
    const perform = (): Promise<ExecResult> => this.perform({ command, stdin, ownsStdin, isStage: role?.stage });
    const leave = role?.stage && !this.state.shoptOptions.lastpipe ? enterSubshell(this.state) : undefined;
    const isRedirected = command.type === 'Group' && command.redirections.some(isOutput);
    const err = isRedirected || role?.err || this.route.err;
    try {
      return await (isRedirected || role?.out ? this.#routed({ ...this.route, err }, perform) : perform());
    } finally {
      leave?.();
      this.line = line;
      this.#command = outer;
    }
  }

  override runCommand(...invocation: Invocation): Promise<ExecResult> {
    const [name] = invocation;
    const redirections = [...this.#command!.redirections, ...(this.state.functions.get(name)?.redirections ?? [])];
    if (!redirections.some(isOutput)) return this.invoke(...invocation);
    return this.#routed({ ...this.route, err: true }, () => this.invoke(...invocation));
  }

  /** Prints what goes to the cell's output, and returns the rest. */
  pass(result: ExecResult): ExecResult {
    const { out, err } = this.route;
    if ((out || !result.stdout) && (err || !result.stderr)) return result;
    this.run.print((out ? '' : textOfOutput(result)) + (err ? '' : result.stderr));
    return { ...result, stdout: out ? result.stdout : '', stderr: err ? result.stderr : '' };
  }

  protected perform({ command, stdin, ownsStdin }: Performance): Promise<ExecResult> {
    return super.executeCommand(command, stdin, ownsStdin);
  }

  /** Runs a `$(…)` or a `<(…)`. */
  protected substitute(script: ScriptNode): Promise<ExecResult> {
    const leave = enterSubshell(this.state);
    this.state.options.errexit = false;
    return this.#routed(subshellRoute(true, this.route.err, this.route), () => super.executeScript(script)).finally(
      leave,
    );
  }

  /** Runs a script in a new shell, for a command such as `xargs` or `bash`, or for a `$(…)` inside arithmetic. */
  protected async execute(source: string, options: ExecOptions): Promise<ExecResult> {
    const child = this.fork(childState(this.state, this.run.machine.initial, this.buildExportedEnv(), options));
    return child.#alone(() => child.executeScript(parseChild(source)));
  }

  protected async startJob(statement: StatementNode): Promise<Job> {
    const { state, route } = this;
    const pid = (state.lastBackgroundPid = state.nextVirtualPid++);
    const child = this.fork({ ...copyState(state), bashPid: pid, groupStdin: undefined, inCondition: false });
    child.route = subshellRoute(route.out, route.err);
    const running = this.runJob(child, () => child.#alone(() => child.executeStatement(inForeground(statement))));
    const ended = running.catch((error: Error) => (this.run.stop(error), printed()));
    const job: Job = { pid, done: ended.then((result) => void (job.result = child.pass(result))) };
    route.jobs.set(pid, job);
    route.fresh.add(job);
    if (route.out || route.err) route.held.add(job);
    this.run.jobs.push(job);
    state.env.set('?', String((state.lastExitCode = 0)));
    return job;
  }

  protected runJob(_child: this, body: () => Promise<ExecResult>): Promise<ExecResult> {
    return body();
  }

  /** The tool that a command's name means. Functions and the shell's own commands come first, and utilities last. */
  toolOf([name, args, , , skipFunctions]: Invocation): [tool: ToolShape, words: string[]] | undefined {
    if (BUILTINS.has(name) && name !== 'tools') return undefined;
    if (!skipFunctions && this.state.functions.has(name)) return undefined;
    const [toolName = '', ...words] = name === 'tools' ? args : [name, ...args];
    const tool = this.run.machine.tools.get(toolName) ?? (name === DISPLAY.name ? DISPLAY : undefined);
    return tool && [tool, words];
  }

  /** The standard input of a tool that has no words. What it inherits, it uses up. */
  takeInput(tool: ToolShape, [, , , stdin, , , , ownsStdin]: Invocation): string {
    const isOwn = stdin !== '' || Boolean(ownsStdin);
    if (isOwn || !readsInput(tool, isOwn)) return decodeBytes(stdin);
    const inherited = this.state.groupStdin;
    if (inherited) this.state.groupStdin = '';
    return decodeBytes(inherited ?? '');
  }

  protected async invoke(...invocation: Invocation): Promise<ExecResult> {
    const [name, args] = invocation;
    const [tool, words] = this.toolOf(invocation) ?? [];
    if (tool && words) {
      const input = words.length === 0 ? this.takeInput(tool, invocation) : '';
      return this.run.call(tool, toolArguments(tool, words, input), this.line, this.state.signal);
    }
    const { state, route, run } = this;
    const original = (): Promise<ExecResult> => super.runCommand(...invocation);
    if (state.functions.has(name) && !invocation[4]) return original();
    return runBuiltin({ state, route, run }, name, args, original);
  }

  /** Runs a command whose standard output has a destination of its own, and waits for the jobs that it holds. */
  async #routed(inner: Route, body: () => Promise<ExecResult>): Promise<ExecResult> {
    const outer = this.route;
    const route = (this.route = { ...inner, out: true, held: new Set<Job>() });
    try {
      const result = await body();
      if (route.held.size === 0) return result;
      return joinResults([result, ...(await collect(route, [...route.held]))], result.exitCode);
    } finally {
      this.route = outer;
    }
  }

  /** Runs all that a child shell has to do. However that ends, its parent goes on. */
  async #alone(body: () => Promise<ExecResult>): Promise<ExecResult> {
    const result = await body().catch(resultOfThrow);
    return joinResults([result, ...(await collect(this.route, [...this.route.held]))], result.exitCode);
  }
}
