// The shell of a pass. It runs the cell as the real one does, and steps in wherever an unknown would matter.
import type { Job } from '../shell/jobs.js';
import { printed, type ExecOptions, type ExecResult, type Invocation, type State } from '../shell/just-bash.js';
import { isLoop, isOutput, type PipelineNode, type ScriptNode, type StatementNode } from '../shell/nodes.js';
import { tested } from '../shell/roles.js';
import { Shell, type Performance } from '../shell/shell.js';
import { Detour, followCondition, restOfList, resume } from './branches.js';
import { factsOf } from './facts.js';
import { frames, spoil, unwatched } from './frames.js';
import { invokeInPass } from './invoking.js';
import { isExit } from './paths.js';
import { endRound, leaveRound, mightFail, within } from './rejoining.js';
import type { ShadowRun } from './shadow-run.js';
import { watchCommand, watchSubshell } from './spoiling.js';
import { unknownIn, type Status } from './unknown.js';

export class ShadowShell extends Shell<ShadowRun> {
  /** Set where the status of the command that has just run is unknown. just-bash is then told that it is 0. */
  status: Status | undefined;
  /** The same for `$?` and `PIPESTATUS`, and for `wait`. */
  lastStatus: Status | undefined;
  jobStatus: Status | undefined;
  /** The statuses of the stages of the pipeline that is running. */
  #stages: (Status | undefined)[] = [];
  /** `xargs -P` starts several shells at once, and a pass has to take them in turn. */
  #turn: Promise<unknown> = Promise.resolve();
  #latestChild: this | undefined;

  override fork(state?: State): this {
    const child = (this.#latestChild = super.fork(state));
    child.lastStatus = this.lastStatus;
    return child;
  }

  override async executeStatement(statement: StatementNode): Promise<ExecResult> {
    const frame = frames.current!;
    const { node, spoiled } = frame;
    if (spoiled && (isLoop(node) || node?.type === 'Case')) throw new Detour(frame, async () => printed());
    if (node?.type === 'Group') {
      frame.invoked = true;
      // Its redirection was spoiled, so its input is not what just-bash has made of it.
      if (spoiled && !node.redirections.every(isOutput)) this.state.groupStdin = spoiled;
    }
    const inRound = isLoop(node) && node.body.includes(statement);
    let result: ExecResult;
    try {
      result = await super.executeStatement(statement).catch((thrown) => resume(thrown, statement));
    } catch (thrown) {
      if (inRound && isExit(thrown) && leaveRound(this, frame, thrown)) await super.invoke('continue', [], [], '');
      throw thrown;
    }
    if (this.status) mightFail(this, this.status);
    if (inRound && statement === node.body.at(-1)) endRound(this, frame);
    if (this.status) followCondition(this, frame, statement, this.status);
    return result;
  }

  override async executePipeline(pipeline: PipelineNode): Promise<ExecResult> {
    const outer = this.#stages;
    const stages: (Status | undefined)[] = (this.#stages = []);
    const result = await super.executePipeline(pipeline).finally(() => (this.#stages = outer));
    let { status } = this;
    const any = (this.lastStatus = stages.find(Boolean) ?? status);
    if (any && !status && this.state.options.pipefail) status = result.exitCode === 0 ? any : { unknown: any.unknown };
    if (status?.likely !== undefined && pipeline.negated) status = { ...status, likely: !status.likely };
    this.status = status;
    const list = tested.get(pipeline);
    if (status && list) throw new Detour(list, () => restOfList(this, list, list.pipelines.indexOf(pipeline), status));
    return status ? { ...result, exitCode: 0 } : result;
  }

  /** A utility is given every exported variable, and has not read one for that. */
  override buildExportedEnv(): Record<string, string> {
    return unwatched(() => super.buildExportedEnv());
  }

  protected override perform(performance: Performance): Promise<ExecResult> {
    const { command: node, isStage } = performance;
    const isSubshell = isStage || node.type === 'Subshell';
    const own = { node, facts: factsOf(node), isSubshell, returns: Boolean(frames.current!.calls) };
    const perform = (): Promise<ExecResult> => super.perform(performance);
    this.status = undefined;
    const running = within(this, own, (frame) => watchCommand(this, frame, perform));
    return isStage ? running.finally(() => this.#stages.push(this.status)) : running;
  }

  protected override invoke(...invocation: Invocation): Promise<ExecResult> {
    return invokeInPass(this, invocation, (given) => super.invoke(...given));
  }

  protected override substitute(script: ScriptNode): Promise<ExecResult> {
    const { watch, facts } = frames.current!;
    return watchSubshell(this, watch === 'words' && facts!.carriedScripts.has(script), () => super.substitute(script));
  }

  protected override execute(source: string, options: ExecOptions): Promise<ExecResult> {
    const inArithmetic = options.cwd === undefined;
    const turn = this.#turn.then(async () => {
      const result = await watchSubshell(this, !inArithmetic, () => this.#executeChild(source, options));
      // What `find -exec` goes on to do depends on the status.
      if (frames.current!.watch === 'all') spoil(this.status?.unknown);
      // With some number in its place, arithmetic goes on to its next substitution.
      return inArithmetic && unknownIn(result.stdout) ? printed('1') : result;
    });
    return (this.#turn = turn);
  }

  /** A job runs to its end at once. */
  protected override async startJob(statement: StatementNode): Promise<Job> {
    const job = await super.startJob(statement);
    await job.done;
    this.status = this.lastStatus = undefined;
    return job;
  }

  protected override async runJob(child: this, body: () => Promise<ExecResult>): Promise<ExecResult> {
    const result = await within(child, { isSubshell: true }, body);
    if (child.status && (!this.jobStatus || this.jobStatus.likely)) this.jobStatus = child.status;
    return result;
  }

  async #executeChild(source: string, options: ExecOptions): Promise<ExecResult> {
    const unknown = unknownIn(source);
    if (unknown) {
      this.run.machine.fs.doubtAll(unknown);
      this.status = { unknown };
      return printed(unknown);
    }
    const [running, child] = [super.execute(source, options), this.#latestChild!];
    const result = await running;
    this.status = child.status ?? this.status;
    return result;
  }
}
