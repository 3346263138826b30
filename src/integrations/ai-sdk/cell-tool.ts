// The tool that the model calls.
import { jsonSchema, type Tool as SdkTool } from 'ai';
import { languageNamed } from '../../languages/index.js';
import { BAD_REPL_INPUT, isReplInput, replInput } from '../../streaming/repl-tool.js';
import type { StreamedCells } from '../../streaming/streamed-cells.js';
import type { CellResult, Repl } from '../../index.js';
import { replIsPreapproved } from './approval.js';
import type { Outputs, ReplOutput } from './outputs.js';
import { withProgress } from './progress.js';
import type { Step } from './step.js';
import type { Suspending } from './suspending.js';

export type ReplTool<Output = string> = SdkTool<{ code: string }, Output>;

export interface ReplToolHost {
  repl: Repl;
  cells: StreamedCells;
  outputs: Outputs;
  suspending: Suspending | undefined;
  needsApproval: ReplTool['needsApproval'];
  reportsProgress(): boolean;
  /** A cell of this step is about to stream or run. */
  enter(step: Step): void;
}

export function replTool(host: ReplToolHost, step: () => Step): ReplTool<ReplOutput> {
  const { repl, cells, outputs, suspending, needsApproval } = host;
  return {
    // Both majors read this at each step, after `prepareStep`, which may have changed the tools.
    get description() {
      return repl.describe();
    },
    inputSchema: jsonSchema<{ code: string }>(replInput(languageNamed(repl.language)), {
      validate: (value) =>
        isReplInput(value) ? { success: true, value } : { success: false, error: new TypeError(BAD_REPL_INPUT) },
    }),
    needsApproval,
    onInputStart({ toolCallId, abortSignal }) {
      host.enter(step());
      if (replIsPreapproved(step(), needsApproval)) cells.open(toolCallId, abortSignal);
    },
    onInputDelta: ({ toolCallId, inputTextDelta }) => cells.write(toolCallId, inputTextDelta),
    execute({ code }, { toolCallId, abortSignal, messages }) {
      host.enter({ ...step(), messages });
      const cell = (): Promise<CellResult> => cells.run(toolCallId, code, abortSignal);
      const run = async (): Promise<ReplOutput> =>
        suspending ? suspending.run(toolCallId, cell) : outputs.present(toolCallId, await cell());
      return host.reportsProgress() ? withProgress(repl, run) : run();
    },
    toModelOutput: outputs.toModelOutput,
  };
}
