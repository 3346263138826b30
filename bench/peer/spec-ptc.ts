// sptc beside spec-ptc, on every Python program of `npm run bench`. The two get the same text at the same pace, and
// call the same simulated tools, which run here. Both are judged against python3.
import { spawnSync } from 'node:child_process';
import PQueue from 'p-queue';
import type { Call, Effect } from 'sptc';
import type { PlainResult } from '../../test/support/plain-repl.js';
import { linkPython } from '../../test/support/python-link.js';
import { withSandboxOpen } from '../harness/cells.js';
import { table } from '../harness/command.js';
import { geometricMean, inTurn, sum } from '../harness/numbers.js';
import { inWaves } from '../harness/phases.js';
import { MODEL_PACE } from '../harness/stream.js';
import type { Program } from '../programs/program.js';
import { FIRST_TOKEN_MS, race, type Lap } from '../programs/race.js';
import { judge, runAllPlain, type Reference } from '../programs/reference.js';
import { createWorld, VARIABLES } from '../programs/world.js';

export const SPEC_PTC_MISSING =
  'The peer needs Python 3.12 or later: run `pip install spec-ptc==0.1.1`, and name that Python with --python.';

/** Times within this share of each other are a draw. */
const DRAW = 0.03;
/** Under this share of the limit, the peer is tried with other settings. */
const SLOW_SHARE = 0.85;

/** The choices that spec-ptc leaves to its user, and that no single value suits for every program. */
interface Settings {
  name: string;
  /** The effects of the tools that are declared pure. It has nothing between pure and never early. */
  early: Effect[];
  /** Whether it looks into an unfinished statement, which can waste calls. */
  peek: boolean;
}

type PeerLap = Lap & { settings: string };

interface Row {
  name: string;
  limitMs: number;
  sptc: Lap;
  /** The best of `peerLaps`. */
  peer: PeerLap;
  peerLaps: PeerLap[];
}

const USUAL: Settings = { name: 'its usual settings', early: ['pure', 'read'], peek: true };
const NO_READS: Settings = { name: 'reads never early', early: ['pure'], peek: true };
const NO_PEEK: Settings = { name: 'no peek', early: ['pure', 'read'], peek: false };
const NOTHING: Settings = { name: 'nothing early', early: [], peek: false };

const during = inWaves();

/** Such as `spec-ptc 0.1.1 on Python 3.12.1`, if that Python has it. */
export function findSpecPtc(python: string): string | undefined {
  const script = `import importlib.metadata as m, platform
print("spec-ptc", m.version("spec-ptc"), "on Python", platform.python_version())`;
  return spawnSync(python, ['-c', script], { encoding: 'utf8' }).stdout?.trim() || undefined;
}

async function inPeer(program: Program, settings: Settings, reference: Reference, python: string): Promise<PeerLap> {
  const { tools, executions } = createWorld('python');
  const shapes = Object.entries(tools).map(([name, { definition }]) => {
    const { effect = 'write', blocking, deterministic = false } = definition;
    return { name, blocking, deterministic, pure: settings.early.includes(effect) };
  });
  const queues = new Map<string, PQueue>();
  const callTool = (name: string, [input]: unknown[]): Promise<unknown> => {
    const { concurrency, execute } = tools[name]!.definition;
    if (!queues.has(name)) queues.set(name, new PQueue({ concurrency }));
    return queues.get(name)!.add(async () => execute(input, {} as Call));
  };

  using link = await during('setting up', async () => {
    const started = linkPython(new URL('spec_ptc_driver.py', import.meta.url), python);
    await started.request({ do: 'set up', tools: shapes, variables: VARIABLES, earlier: program.earlier });
    return started;
  });
  const job = { do: 'run', cells: program.cells, peek: settings.peek, pace: MODEL_PACE, firstTokenMs: FIRST_TOKEN_MS };
  const { wallMs, output, value, error } = await during('timed', () =>
    link.request<PlainResult & { wallMs: number }>(job, callTool),
  );
  const outcome = { output: output.trimEnd(), value: value ?? undefined, error: error?.message, executions };
  return { wallMs, ...judge(outcome, reference), settings: settings.name };
}

/** A right result counts most, then time, and in a draw the fewer wasted calls. */
function isBetter(lap: Lap, than: Lap): boolean {
  if (lap.faults.length > 0 || than.faults.length > 0) return lap.faults.length === 0;
  const ratio = lap.wallMs / than.wallMs;
  return Math.abs(ratio - 1) > DRAW ? ratio < 1 : lap.wasted < than.wasted;
}

async function compare(program: Program, reference: Reference, python: string): Promise<Row> {
  const limitMs = program.limitMs(reference.computeMs);
  const sptc = await race(program, 'balanced', reference, during);
  const usual = await inPeer(program, USUAL, reference, python);
  const isWrong = usual.faults.length > 0;
  const others = [
    ...(isWrong ? [NO_READS] : []),
    ...(usual.wasted > 0 ? [NO_PEEK] : []),
    ...(isWrong || limitMs / usual.wallMs < SLOW_SHARE ? [NOTHING] : []),
  ];
  const peerLaps = [usual, ...(await inTurn(others, (settings) => inPeer(program, settings, reference, python)))];
  const peer = peerLaps.reduce((best, lap) => (isBetter(lap, best) ? lap : best));
  return { name: program.name, limitMs, sptc, peer, peerLaps };
}

const ratioOf = ({ sptc, peer }: Row): number => peer.wallMs / sptc.wallMs;

function remarksOn({ sptc, peer, peerLaps }: Row): string[] {
  const usual = peerLaps[0]!;
  const otherwise = usual.faults[0] ?? `${usual.wallMs.toFixed(0)} ms, ${usual.wasted} wasted`;
  return [
    ...sptc.faults.map((fault) => `sptc is WRONG: ${fault}`),
    ...peer.faults.map((fault) => `the peer is WRONG: ${fault}`),
    ...(peer === usual ? [] : [`the peer with ${peer.settings}; otherwise ${otherwise}`]),
  ];
}

export async function besideSpecPtc(
  programs: Program[],
  { python, jobs, json }: { python: string; jobs: number; json: boolean },
): Promise<{ ratio: number; programs: Row[] }> {
  const print = json ? () => {} : table([-36, 6, 6, 6, 8, 6, 11]);
  print('ms', 'limit', 'sptc', 'wasted', 'spec-ptc', 'wasted', 'peer / sptc');
  const references = await runAllPlain(programs);
  const measure = async (program: Program, reference: Reference): Promise<Row> => {
    const row = await compare(program, reference, python);
    const figures = [row.sptc, row.peer].flatMap(({ wallMs, wasted }) => [wallMs.toFixed(0), wasted]);
    print(row.name, row.limitMs.toFixed(0), ...figures, ratioOf(row).toFixed(2), ...remarksOn(row));
    return row;
  };
  const tasks = programs.map((program, index) => () => measure(program, references[index]!));
  const rows = await withSandboxOpen(() => new PQueue({ concurrency: jobs }).addAll(tasks), 'python');

  const mean = (of: (row: Row) => number): number => geometricMean(rows.map(of));
  const sides = ['sptc', 'peer'] as const;
  const totals = sides.flatMap((side) => [
    mean((row) => row[side].wallMs).toFixed(0),
    sum(rows.map((row) => row[side].wasted)),
  ]);
  print('geometric mean, and all wasted', mean((row) => row.limitMs).toFixed(0), ...totals, mean(ratioOf).toFixed(2));
  const ahead = rows.filter((row) => ratioOf(row) > 1 + DRAW).length;
  const behind = rows.filter((row) => ratioOf(row) < 1 - DRAW).length;
  const [ours, theirs] = sides.map((side) => rows.filter((row) => row[side].faults.length > 0).length);
  print(
    `\nsptc is ahead on ${ahead}, within ${DRAW * 100}% on ${rows.length - ahead - behind}, and behind on ${behind}.`,
  );
  print(`Programs with a wrong result: ${ours} for sptc, and ${theirs} for spec-ptc at its best settings for each.`);
  const usual = rows.map(({ peerLaps }) => peerLaps[0]!);
  const usualRatio = mean(({ sptc, peerLaps }) => peerLaps[0]!.wallMs / sptc.wallMs).toFixed(2);
  const wrong = usual.filter(({ faults }) => faults.length > 0).length;
  const wasted = sum(usual.map((lap) => lap.wasted));
  print(`With ${USUAL.name} throughout: ${usualRatio} times as long as sptc, ${wasted} wasted, ${wrong} wrong.\n`);
  return { ratio: mean(ratioOf), programs: rows };
}
