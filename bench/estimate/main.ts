// npm run bench:estimate: how far the estimates of `sptc trace --summary` are from real runs. Each program of
// bench/programs runs at `off` and at `balanced`, and the trace of each run is used to predict the time of the other.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import PQueue from 'p-queue';
import type { SpeculationLevel } from 'sptc';
import { readTrace, recordTrace } from 'sptc/trace';
import { wholeNumber } from '../../src/cli/flags.js';
import { LANGUAGE_NAMES } from '../../src/languages/index.js';
import { summarize, type Summary } from '../../src/trace/summary/index.js';
import { withSandboxOpen } from '../harness/cells.js';
import { benchmarkCommand, describeMachine, select, table } from '../harness/command.js';
import { geometricMean, median } from '../harness/numbers.js';
import { atAnyTime, inWaves } from '../harness/phases.js';
import { loadPrograms, type Program } from '../programs/program.js';
import { race } from '../programs/race.js';
import { runAllPlain, type Reference } from '../programs/reference.js';

/** Two runs of one program differ by about this share of their time. */
const NOISE = 0.02;

const command = benchmarkCommand('bench:estimate', "Checks the trace summary's estimates against real runs.")
  .option('--jobs <count>', 'programs timed at once', wholeNumber(1), 12)
  .option('--keep <folder>', 'keep the traces there')
  .parse();
const flags = command.opts<{ jobs: number; keep?: string; json: boolean }>();
const selected = select(command, loadPrograms());
const print = flags.json ? () => {} : table([-42, 8, 10, 12, 10]);
const folder = flags.keep ?? mkdtempSync(join(tmpdir(), 'sptc-'));
mkdirSync(folder, { recursive: true });
const waves = inWaves();

interface Row {
  name: string;
  off: { realMs: number; estimatedMs: number };
  balanced: { realMs: number; estimatedMs: number };
  /** The most that could be saved, according to the trace at `off`. */
  mostSavedMs: number;
}

async function record(program: Program, level: SpeculationLevel, reference: Reference): Promise<Summary> {
  const file = join(folder, `${program.language}.${program.name.replace('/', '.')}.${level}.jsonl`);
  const recorder = recordTrace(file);
  const { faults } = await race(program, level, reference, program.language === 'python' ? waves : atAnyTime, recorder);
  recorder.close();
  if (faults.length > 0) throw new Error(`${program.name} at ${level}: ${faults.join(', ')}`);
  return summarize(await readTrace(file));
}

async function measure(program: Program, reference: Reference): Promise<Row> {
  const [off, on] = [await record(program, 'off', reference), await record(program, 'balanced', reference)];
  const row = {
    name: program.name,
    off: { realMs: off.totalMs, estimatedMs: on.totalMs + on.savedMs },
    balanced: { realMs: on.totalMs, estimatedMs: off.estimate!.totalMs },
    mostSavedMs: off.mostSavedMs,
  };
  print(
    row.name,
    ...[row.off, row.balanced].flatMap(({ realMs, estimatedMs }) => [realMs.toFixed(0), estimatedMs.toFixed(0)]),
  );
  return row;
}

/** The error is the estimate's distance from the real time, as a share of the real time. */
function errors(rows: Row[], level: 'off' | 'balanced'): Record<string, number> {
  const signed = rows.map((row) => row[level].estimatedMs / row[level].realMs - 1).sort((a, b) => a - b);
  const sizes = signed.map(Math.abs).sort((a, b) => a - b);
  const nineInTen = sizes[Math.ceil(sizes.length * 0.9) - 1]!;
  return { median: median(sizes), nineInTen, lowest: signed[0]!, highest: signed.at(-1)! };
}

const results = [];
for (const language of LANGUAGE_NAMES) {
  const programs = selected.filter((program) => program.language === language);
  if (programs.length === 0) continue;
  print(`${language} program`, 'off ms', 'estimated', 'balanced ms', 'estimated');
  const rows: Row[] = [];
  await withSandboxOpen(async () => {
    // A program that computes heavily would disturb those beside it, and so runs alone.
    for (const heavy of [false, true]) {
      const batch = programs.filter((program) => program.heavy === heavy);
      const references = await runAllPlain(batch);
      const queue = new PQueue({ concurrency: heavy ? 1 : flags.jobs });
      rows.push(...(await queue.addAll(batch.map((program, index) => () => measure(program, references[index]!)))));
    }
  }, language);
  const speedUp = (time: 'realMs' | 'estimatedMs'): number =>
    geometricMean(rows.map(({ off, balanced }) => off.realMs / balanced[time]));
  results.push({
    language,
    errors: { balanced: errors(rows, 'balanced'), off: errors(rows, 'off') },
    speedUp: { real: speedUp('realMs'), estimated: speedUp('estimatedMs') },
    beatTheMost: rows.filter((row) => row.off.realMs * (1 - NOISE) - row.balanced.realMs > row.mostSavedMs).length,
    programs: rows,
  });
  print();
}
if (!flags.keep) rmSync(folder, { recursive: true });

if (flags.json) {
  console.log(JSON.stringify({ machine: describeMachine(), results }, null, 2));
} else {
  console.log(`The stream and the tools are simulated. ${describeMachine()}.\n`);
  const printErrors = table([-10, -20, 12, 12, 7, 7]);
  printErrors('language', 'estimate of', 'median error', '9 in 10 under', 'lowest', 'highest');
  for (const { language, errors } of results) {
    for (const [level, figures] of Object.entries(errors))
      printErrors(
        language,
        `the time at ${level}`,
        ...Object.values(figures).map((share) => `${(100 * share).toFixed(1)}%`),
      );
  }
  for (const { language, speedUp, beatTheMost, programs } of results) {
    console.log(
      `${language}: a speed-up of ${speedUp.estimated.toFixed(2)}x estimated and ${speedUp.real.toFixed(2)}x real. ` +
        `${beatTheMost} of ${programs.length} programs saved more than the most that was thought possible.`,
    );
  }
}
