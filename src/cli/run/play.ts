// `sptc run`: one cell, streamed into a fresh REPL, and with --compare into one at `off` before that.
import { basename, format, parse } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { languageOfFile } from '../../languages/index.js';
import { resolveLimits } from '../../repl/options.js';
import { type Cell, createRepl, type ReplOptions, type SpeculationLevel, type Tool } from '../../index.js';
import { traceEntries } from '../../trace/entries.js';
import { TimelineBuilder } from '../../trace/timeline.js';
import {
  languageFrom,
  type LanguageFlags,
  loadTools,
  type SpeculationFlags,
  speculationFrom,
  type TraceFlags,
  traceFrom,
} from '../flags.js';
import { divertConsole, print } from '../output.js';
import { readText } from '../read-text.js';
import { canDrawLive, drawLive } from './live.js';
import { ProgressLines } from './progress-lines.js';
import { comparisonText, jsonReport, type PlayedCell, runText, sameResult } from './report.js';

export interface RunFlags extends LanguageFlags, SpeculationFlags, TraceFlags {
  rate: number;
  tools?: string;
  var?: [name: string, value: string][];
  compare?: boolean;
  allowWrites?: boolean;
  json?: boolean;
}

const EXIT = { done: 0, failed: 1, differed: 2, interrupted: 130 };

/** Returns the exit code. */
export async function run(file: string, flags: RunFlags): Promise<number> {
  // The REPL would refuse a long cell too, but only after streaming for an hour.
  const source = readText(file, resolveLimits().sourceChars, 'a cell');
  const variables = Object.fromEntries((flags.var ?? []).map(([name, value]) => [name, variableValue(value)]));
  divertConsole();
  const tools = await loadTools(flags.tools);
  if (flags.compare && !flags.allowWrites) refuseWrites(tools);

  const interrupt = new AbortController();
  process.once('SIGINT', () => interrupt.abort());

  async function runAt(level: SpeculationLevel, trace: string | undefined, baseline?: PlayedCell): Promise<PlayedCell> {
    using recorder = traceFrom({ ...flags, trace }, flags.compare ? level : `${basename(file)}, ${level}`);
    const builder = new TimelineBuilder();
    const { timeline } = builder;
    const isLive = !flags.json && canDrawLive();
    const progress = new ProgressLines(isLive ? undefined : (line) => process.stderr.write(`${line}\n`));
    const options: ReplOptions = {
      ...languageFrom({ language: languageOfFile(file), ...flags }),
      tools,
      variables,
      speculation: { ...speculationFrom(flags), level },
      trace: [
        traceEntries((entry) => builder.add(entry), flags.tracePayloads),
        progress,
        ...(recorder ? [recorder] : []),
      ],
    };
    await using repl = await createRepl(options);
    const stopDrawing = isLive ? drawLive(level, timeline, progress, baseline?.wallMs) : undefined;
    const began = performance.now();
    const cell = repl.cell({ signal: interrupt.signal });
    await stream(source, cell, flags.rate, interrupt.signal);
    const result = await cell.run();
    const finished = { level, result, timeline, wallMs: performance.now() - began };
    stopDrawing?.();
    if (!flags.json) print(runText(finished, baseline));
    return finished;
  }

  const baseline = flags.compare ? await runAt('off', flags.trace && baselineName(flags.trace)) : undefined;
  if (interrupt.signal.aborted) return EXIT.interrupted;
  const main = await runAt(flags.speculation, flags.trace, baseline);
  if (interrupt.signal.aborted) return EXIT.interrupted;

  if (flags.json) print(jsonReport(main, baseline));
  else if (baseline) print(comparisonText(main, baseline));
  if (baseline && !sameResult(main.result, baseline.result)) return EXIT.differed;
  return main.result.error ? EXIT.failed : EXIT.done;
}

/** Writes four characters at a time. Each token has its own deadline, so late timers do not lower the rate. */
async function stream(source: string, cell: Cell, rate: number, signal: AbortSignal): Promise<void> {
  const began = performance.now();
  const tokens = rate === 0 ? [source] : (source.match(/.{1,4}/gsu) ?? []);
  for (const [index, token] of tokens.entries()) {
    const wait = began + (index * 1000) / rate - performance.now();
    if (wait > 0) await sleep(wait);
    if (signal.aborted) return;
    cell.write(token);
  }
  cell.end();
}

function variableValue(text: string): string {
  if (text.startsWith('@@')) return text.slice(1);
  return text.startsWith('@') ? readText(text.slice(1)) : text;
}

function refuseWrites(tools: Record<string, Tool>): void {
  const writers = Object.keys(tools).filter((name) => tools[name]!.effect === 'write');
  if (writers.length === 0) return;
  throw new Error(
    `--compare runs the cell twice, and these tools write: ${writers.join(', ')}. Add --allow-writes to go ahead.`,
  );
}

/** `run.jsonl` gives `run.off.jsonl`. */
function baselineName(trace: string): string {
  const { dir, name, ext } = parse(trace);
  return format({ dir, name: `${name}.off`, ext });
}
