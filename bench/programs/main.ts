// npm run bench: how close each level comes to the latency limit. bench/README.md gives the method.
import { Option } from 'commander';
import PQueue from 'p-queue';
import type { LanguageName, SpeculationLevel } from 'sptc';
import { wholeNumber } from '../../src/cli/flags.js';
import { LANGUAGE_NAMES } from '../../src/languages/index.js';
import { withSandboxOpen } from '../harness/cells.js';
import { benchmarkCommand, describeMachine, select, table } from '../harness/command.js';
import { geometricMean, sum } from '../harness/numbers.js';
import { atAnyTime, inWaves } from '../harness/phases.js';
import { runAllPlain, type Reference } from './reference.js';
import { loadPrograms, type Program } from './program.js';
import { race, type Lap } from './race.js';

const LEVELS: SpeculationLevel[] = ['off', 'cautious', 'balanced', 'aggressive'];
const SLOW_SHARE = 0.85;
/** Only a guess can beat a limit. A run this far under it with no guess or waste shows that the formula is wrong. */
const IMPOSSIBLE_SHARE = 1.03;

interface Row {
  name: string;
  language: LanguageName;
  limitMs: number;
  /** The executions that the program makes without sptc. */
  calls: number;
  laps: (Lap & { level: SpeculationLevel; share: number; speedUp: number })[];
}

const command = benchmarkCommand('bench', 'Streams programs into sptc against simulated tools, at each level.')
  .addOption(new Option('--level <level>', 'run only this level, beside off').choices(LEVELS))
  .option('--jobs <count>', 'programs timed at once', wholeNumber(1), 4)
  .parse();
const flags = command.opts<{ level?: SpeculationLevel; jobs: number; json: boolean }>();
const levels = LEVELS.filter((level) => level === 'off' || level === (flags.level ?? level));
const selected = select(command, loadPrograms());
const print = flags.json ? () => {} : table([-39, 8, 5, ...levels.map(() => 16)]);

const waves = inWaves();

async function measure(program: Program, reference: Reference): Promise<Row> {
  const limitMs = program.limitMs(reference.computeMs);
  const laps: Row['laps'] = [];
  for (const level of levels) {
    const lap = await race(program, level, reference, program.language === 'javascript' ? atAnyTime : waves);
    const share = limitMs / lap.wallMs;
    const beaten = share > IMPOSSIBLE_SHARE && level !== 'aggressive' && lap.wasted === 0 && !program.heavy;
    if (beaten) lap.faults.push('it beat the limit, so the formula is wrong');
    laps.push({ level, ...lap, share: Math.min(1, share), speedUp: (laps[0] ?? lap).wallMs / lap.wallMs });
  }
  const row = { name: program.name, language: program.language, limitMs, calls: reference.executions.length, laps };
  const figures = laps.map(
    (lap) => `${lap.share.toFixed(2)} ${lap.speedUp.toFixed(1).padStart(4)}x ${`+${lap.wasted}`.padStart(3)}`,
  );
  const faults = laps.flatMap((lap) => lap.faults.map((fault) => `FAULT at ${lap.level}: ${fault}`));
  print(row.name, limitMs.toFixed(0), row.calls, ...figures, ...faults);
  return row;
}

async function measureAll(programs: Program[]): Promise<Row[]> {
  const light = programs.filter(({ heavy }) => !heavy);
  const references = await runAllPlain(light);
  const queue = new PQueue({ concurrency: flags.jobs });
  const rows = await queue.addAll(light.map((program, index) => () => measure(program, references[index]!)));
  for (const program of programs.filter(({ heavy }) => heavy))
    rows.push(await measure(program, (await runAllPlain([program]))[0]!));
  return rows;
}

interface Summary {
  language: LanguageName;
  level: SpeculationLevel;
  share: number;
  speedUp: number;
  wasted: number;
  slow: number;
  faulty: number;
}

function summarise(language: LanguageName, rows: Row[]): Summary[] {
  return levels.map((level) => {
    const laps = rows.flatMap((row) => row.laps.filter((lap) => lap.level === level));
    return {
      language,
      level,
      share: geometricMean(laps.map(({ share }) => share)),
      speedUp: geometricMean(laps.map(({ speedUp }) => speedUp)),
      wasted: sum(laps.map(({ wasted }) => wasted)),
      slow: laps.filter(({ share }) => share < SLOW_SHARE).length,
      faulty: laps.filter(({ faults }) => faults.length > 0).length,
    };
  });
}

const rows: Row[] = [];
const summary: Summary[] = [];
for (const language of LANGUAGE_NAMES) {
  const programs = selected.filter((program) => program.language === language);
  if (programs.length === 0) continue;
  print(`${language} program`, 'limit ms', 'calls', ...levels);
  const measured = await withSandboxOpen(() => measureAll(programs), language);
  rows.push(...measured);
  summary.push(...summarise(language, measured));
  print();
}
const calls = sum(rows.map((row) => row.calls));

if (flags.json) {
  console.log(JSON.stringify({ machine: describeMachine(), calls, summary, programs: rows }, null, 2));
} else {
  console.log('Under each level: the share of the limit, the speed-up over off, and wasted calls.');
  console.log(`${rows.length} programs that need ${calls} calls to simulated tools. ${describeMachine()}.\n`);
  const printSummary = table([-10, -10, 14, 8, 12, 10, 6]);
  printSummary('language', 'level', 'share of limit', 'speed-up', 'wasted calls', `under ${SLOW_SHARE}`, 'faulty');
  for (const { language, level, share, speedUp, wasted, slow, faulty } of summary) {
    printSummary(language, level, share.toFixed(3), `${speedUp.toFixed(2)}x`, wasted, slow, faulty);
  }
}
process.exitCode = summary.some(({ faulty }) => faulty > 0) ? 1 : 0;
