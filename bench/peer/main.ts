// npm run bench:peer: sptc beside a peer in each language, on the same programs. bench/README.md gives the method.
import { wholeNumber } from '../../src/cli/flags.js';
import { benchmarkCommand, describeMachine, select } from '../harness/command.js';
import { loadPrograms } from '../programs/program.js';
import { besideQuickJs } from './quickjs.js';
import { besideSpecPtc, findSpecPtc, SPEC_PTC_MISSING } from './spec-ptc.js';
import { WORKLOADS } from './workloads.js';

const command = benchmarkCommand('bench:peer', 'Times sptc beside @langchain/quickjs and spec-ptc.')
  .option('--python <command>', 'a Python that has spec-ptc installed', 'python3')
  .option('--jobs <count>', 'Python programs timed at once', wholeNumber(1), 4)
  .parse();
const flags = command.opts<{ json: boolean; python: string; jobs: number }>();
const inPython = loadPrograms().filter(({ language }) => language === 'python');
const selected = new Set(select(command, [...WORKLOADS, ...inPython]));
const workloads = WORKLOADS.filter((workload) => selected.has(workload));
const programs = inPython.filter((program) => selected.has(program));

const peer = programs.length > 0 ? findSpecPtc(flags.python) : undefined;
if (programs.length > 0 && !peer) {
  if (workloads.length === 0) command.error(`error: ${SPEC_PTC_MISSING}`);
  console.error(`The Python programs are left out. ${SPEC_PTC_MISSING}`);
}

const javascript = workloads.length > 0 ? await besideQuickJs(workloads, flags.json) : [];
const python = peer ? { peer, ...(await besideSpecPtc(programs, flags)) } : undefined;
if (flags.json) console.log(JSON.stringify({ machine: describeMachine(), programs: javascript, python }, null, 2));
else {
  console.log(`From the first token to the result, with a simulated stream and tools. ${describeMachine()}.`);
  if (peer) console.log(`The Python peer is ${peer}.`);
}
process.exitCode = python?.programs.some(({ sptc }) => sptc.faults.length > 0) ? 1 : 0;
