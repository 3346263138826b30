// The SDK asks a person only about a call that a model has made, before it runs. A cell finds out what needs approval
// while it runs. So once it is suspended, the next step is taken by a stand-in for the model, which calls a tool that
// needs approval, and the SDK ends the request as it always does. transcript.ts shows the whole exchange.
import { randomUUID } from 'node:crypto';
import { jsonSchema, type ModelMessage, type Tool as SdkTool, type ToolSet } from 'ai';
import { toJsonOrText } from '../../common/json.js';
import type { Call, CellResult, Repl, Verdict } from '../../index.js';
import { REPL_TOOL } from '../../streaming/repl-tool.js';
import type { Outputs, ReplOutput } from './outputs.js';
import type { Settings } from './request.js';
import { STAND_IN_PROVIDER, standIn } from './stand-in.js';
import {
  APPROVAL_TOOL,
  APPROVED,
  forModel,
  interruptionsIn,
  isOwnTool,
  RESUME_TOOL,
  type Question,
} from './transcript.js';

/** Where suspended cells wait. A `Map` will do for one process. */
export interface SuspensionStore {
  set(key: string, bytes: Uint8Array): unknown;
  get(key: string): Uint8Array | null | undefined | PromiseLike<Uint8Array | null | undefined>;
  /** Says whether the key was there, and so must say it to only one caller. That is what resumes a cell only once. */
  delete(key: string): boolean | number | PromiseLike<boolean | number>;
}

export type ApprovalTools = {
  [APPROVAL_TOOL]: SdkTool<Question, string>;
  [RESUME_TOOL]: SdkTool<{ key: string }, ReplOutput>;
};

type Steps = { steps: { model: { provider: string }; toolResults: { toolName: string; output: unknown }[] }[] };
type StopCondition = (options: Steps) => boolean | PromiseLike<boolean>;

export interface SuspendingSettings extends Settings {
  stopWhen?: StopCondition | StopCondition[];
  activeTools?: string[];
}

const GONE = 'The cell could not be resumed: it has been resumed already, or is no longer stored.';
const BEHIND =
  'This cell was not run, because the one before it had to wait for approval. Send it again if it is needed.';

/** One code mode's part in suspending its cells. They run one at a time. */
export class Suspending {
  readonly #store: SuspensionStore;
  readonly #outputs: Outputs;
  #waiting: Omit<Question, 'key'>[] = [];
  #answers = new Map<string, boolean>();
  /** A cell of the present step has been suspended. What a later one did would be lost when that is resumed. */
  #isBlocked = false;

  constructor(store: SuspensionStore, outputs: Outputs) {
    this.#store = store;
    this.#outputs = outputs;
  }

  /** What a person has said about a call of the cell that is being resumed. */
  answerTo({ id }: Call): boolean | undefined {
    return this.#answers.get(id);
  }

  putOff({ id, tool, input }: Call): Verdict {
    this.#waiting.push({ tool, input: toJsonOrText(input), call: id });
    return 'suspend';
  }

  async run(
    toolCallId: string,
    cell: () => Promise<CellResult>,
    answers = new Map<string, boolean>(),
  ): Promise<ReplOutput> {
    if (this.#isBlocked) return BEHIND;
    this.#waiting = [];
    this.#answers = answers;
    const result = await cell();
    const text = this.#outputs.present(toolCallId, result);
    if (!result.suspended) return text;
    const key = randomUUID();
    this.#isBlocked = true;
    await this.#store.set(key, result.suspended);
    const output = [result.output, ...result.notes.map((note) => `Note: ${note}\n`)].join('');
    return { key, output, waiting: this.#waiting.map((question) => ({ ...question, key })) };
  }

  /** `onResume` is told the messages, as the step's tools would be. */
  tools(repl: Repl, onResume: (messages: ModelMessage[]) => void): ApprovalTools {
    return {
      [APPROVAL_TOOL]: { inputSchema: jsonSchema({ type: 'object' }), needsApproval: true, execute: () => APPROVED },
      [RESUME_TOOL]: {
        inputSchema: jsonSchema({ type: 'object' }),
        execute: async ({ key }, { toolCallId, messages, abortSignal: signal }) => {
          const about = interruptionsIn(messages).get(key);
          const suspended = about?.stage === 'asked' && (await this.#store.get(key));
          if (!suspended || !(await this.#store.delete(key))) return GONE;
          onResume(forModel(messages));
          return this.run(toolCallId, () => repl.resume({ suspended, signal }), about.answers);
        },
        toModelOutput: this.#outputs.toModelOutput,
      },
    };
  }

  /** Adds the stand-in's steps to settings that have all their tools. */
  follow(given: SuspendingSettings): SuspendingSettings {
    const { stopWhen, toolApproval, prepareStep, tools } = given;
    if (!stopWhen) throw new TypeError('With suspensions, the settings need stopWhen, such as stepCountIs(10).');
    const offered = (given.activeTools ?? given.experimental_activeTools ?? Object.keys(tools as ToolSet)) as string[];
    return {
      ...given,
      toolApproval: typeof toolApproval === 'function' ? approvingOwn(toolApproval as Approver) : toolApproval,
      stopWhen: (options) => shouldStop(options, [stopWhen].flat()),
      prepareStep: async (options) => {
        const all = (options as { messages: ModelMessage[] }).messages;
        const messages = forModel(all);
        this.#isBlocked = false;
        const prepared: { activeTools?: string[]; messages?: ModelMessage[] } | undefined = await prepareStep?.({
          ...options,
          messages,
        });
        const open = [...interruptionsIn(all).values()].find(({ stage }) => stage !== 'over');
        const activeTools = (prepared?.activeTools ?? offered).filter((name) => !isOwnTool(name));
        if (!open) return { ...prepared, messages: prepared?.messages ?? messages, activeTools };

        const name = open.stage === 'asked' ? RESUME_TOOL : APPROVAL_TOOL;
        const model = standIn(name, open.stage === 'asked' ? [{ key: open.key }] : open.waiting);
        return { ...prepared, model, messages: undefined, activeTools: [name], toolChoice: 'auto' };
      },
    };
  }
}

type Approver = (options: { toolCall: { toolName: string } }) => unknown;

/** A function decides for every tool, and one that does not know these two would let the first pass unasked. */
function approvingOwn(approver: Approver): Approver {
  return (options) => {
    const { toolName } = options.toolCall;
    if (!isOwnTool(toolName)) return approver(options);
    return toolName === APPROVAL_TOOL ? 'user-approval' : 'not-applicable';
  };
}

/** The stand-in's steps do not count, and a request does not end between a suspension and its questions. */
async function shouldStop(options: Steps, conditions: StopCondition[]): Promise<boolean> {
  const last = options.steps.at(-1)!;
  const suspended = last.toolResults.some(
    ({ toolName, output }) => toolName === REPL_TOOL && typeof output !== 'string',
  );
  if (suspended || last.model.provider === STAND_IN_PROVIDER) return false;
  const steps = options.steps.filter(({ model }) => model.provider !== STAND_IN_PROVIDER);
  return (await Promise.all(conditions.map((condition) => condition({ ...options, steps })))).some(Boolean);
}
