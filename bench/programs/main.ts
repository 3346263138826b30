// npm run bench: how close each level comes to the latency limit. docs/benchmarks.md gives the method.
import { InvalidArgumentError, Option } from 'commander';
import PQueue from 'p-queue';
import type { SpeculationLevel } from 'sptc';
import { withSandboxOpen } from '../harness/cells.js';
import { benchmarkCommand, describeMachine, select, table } from '../harness/command.js';
import { geometricMean, sum } from '../harness/numbers.js';
import { runPlain, type Reference } from './reference.js';
import { loadPrograms, type Program } from './program.js';
import { race, type Lap } from './race.js';

const LEVELS: SpeculationLevel[] = ['off', 'cautious', 'balanced', 'aggressive'];
const SLOW_SHARE = 0.85;
/** Only a guess can beat a limit. A run this far under it with no guess or waste shows that the formula is wrong. */
const IMPOSSIBLE_SHARE = 1.03;

interface Row {
  name: string;
  limitMs: number;
  /** The executions that plain JavaScript makes. */
  calls: number;
  laps: (Lap & { level: SpeculationLevel; share: number; speedUp: number })[];
}

function parseJobs(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

const command = benchmarkCommand('bench', 'Streams programs into sptc against simulated tools, at each level.')
  .addOption(new Option('--level <level>', 'run only this level, beside off').choices(LEVELS))
  .option('--jobs <count>', 'programs timed at once', parseJobs, 4)
  .parse();
const flags = command.opts<{ level?: SpeculationLevel; jobs: number; json: boolean }>();
const levels = LEVELS.filter((level) => level === 'off' || level === (flags.level ?? level));
const programs = select(command, loadPrograms());
const print = flags.json ? () => {} : table([-39, 8, 5, ...levels.map(() => 16)]);

async function measure(program: Program, reference: Reference): Promise<Row> {
  const limitMs = program.limitMs(reference.computeMs);
  const laps: Row['laps'] = [];
  for (const level of levels) {
    const lap = await race(program, level, reference);
    const share = limitMs / lap.wallMs;
    const beaten = share > IMPOSSIBLE_SHARE && level !== 'aggressive' && lap.wasted === 0 && !program.heavy;
    if (beaten) lap.faults.push('it beat the limit, so the formula is wrong');
    laps.push({ level, ...lap, share: Math.min(1, share), speedUp: (laps[0] ?? lap).wallMs / lap.wallMs });
  }
  const row = { name: program.name, limitMs, calls: reference.executions.length, laps };
  const figures = laps.map(
    (lap) => `${lap.share.toFixed(2)} ${lap.speedUp.toFixed(1).padStart(4)}x ${`+${lap.wasted}`.padStart(3)}`,
  );
  const faults = laps.flatMap((lap) => lap.faults.map((fault) => `FAULT at ${lap.level}: ${fault}`));
  print(row.name, limitMs.toFixed(0), row.calls, ...figures, ...faults);
  return row;
}

async function measureAll(): Promise<Row[]> {
  const light = programs.filter(({ heavy }) => !heavy);
  const references = await Promise.all(light.map(runPlain));
  const queue = new PQueue({ concurrency: flags.jobs });
  const rows = await queue.addAll(light.map((program, index) => () => measure(program, references[index]!)));
  for (const program of programs.filter(({ heavy }) => heavy))
    rows.push(await measure(program, await runPlain(program)));
  return rows;
}

print('program', 'limit ms', 'calls', ...levels);
const rows = await withSandboxOpen(measureAll);
const calls = sum(rows.map((row) => row.calls));
const summary = levels.map((level) => {
  const laps = rows.flatMap((row) => row.laps.filter((lap) => lap.level === level));
  return {
    level,
    share: geometricMean(laps.map(({ share }) => share)),
    speedUp: geometricMean(laps.map(({ speedUp }) => speedUp)),
    wasted: sum(laps.map(({ wasted }) => wasted)),
    slow: laps.filter(({ share }) => share < SLOW_SHARE).length,
    faulty: laps.filter(({ faults }) => faults.length > 0).length,
  };
});

if (flags.json) {
  console.log(JSON.stringify({ machine: describeMachine(), calls, summary, programs: rows }, null, 2));
} else {
  console.log('\nUnder each level: the share of the limit, the speed-up over off, and wasted calls.');
  console.log(`${rows.length} programs that need ${calls} calls to simulated tools. ${describeMachine()}.\n`);
  const printSummary = table([-10, 14, 8, 12, 10, 6]);
  printSummary('level', 'share of limit', 'speed-up', 'wasted calls', `under ${SLOW_SHARE}`, 'faulty');
  for (const { level, share, speedUp, wasted, slow, faulty } of summary) {
    printSummary(level, share.toFixed(3), `${speedUp.toFixed(2)}x`, wasted, slow, faulty);
  }
}
process.exitCode = summary.some(({ faulty }) => faulty > 0) ? 1 : 0;
