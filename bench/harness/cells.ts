import { setTimeout as sleep } from 'node:timers/promises';
import { createRepl, tool, type CellResult, type LanguageName, type Repl, type ReplOptions, type Tool } from 'sptc';
import { stream, type Pace } from './stream.js';

/** A pure tool that answers with its input after `ms`. */
export function echo(ms: number, concurrency?: number): Tool {
  return tool({ effect: 'pure', concurrency, execute: (input, { signal }) => sleep(ms, input, { signal }) });
}

/** A REPL that leaves no warm process behind, whose memory and compiled code the next measurement would inherit. */
export function createColdRepl(options: ReplOptions): Promise<Repl> {
  return createRepl({ ...options, warmMs: 0 });
}

/** The result of a cell that must succeed, since the time of a failure would mean nothing. */
export function succeeded(result: CellResult): CellResult {
  if (result.error) throw new Error(`A benchmark's cell failed: ${result.error.name}: ${result.error.message}`);
  return result;
}

/** Holds the shared sandbox processes open, as an agent that is at work does. */
export async function withSandboxOpen<Result>(work: () => Promise<Result>, language?: LanguageName): Promise<Result> {
  // Only a REPL with a tool that may run early keeps the shadows' process.
  const resident = await createColdRepl({ language, tools: { ask: echo(0) } });
  await streamCell(resident, language === 'bash' ? 'ask 1\nask 2' : 'await ask(1);\nawait ask(2);');
  return work().finally(() => resident.dispose());
}

/** Streams a cell and runs it. */
export async function streamCell(repl: Repl, source: string, pace?: Pace): Promise<CellResult> {
  const cell = repl.cell();
  await stream(source, (delta) => cell.write(delta), pace);
  return succeeded(await cell.run());
}
