// Runs the shadow's parser, transform and runtime in a plain context, with no process, isolate or clock in between.
import { readFileSync } from 'node:fs';
import vm from 'node:vm';
import { compileStored } from '../../sandbox/javascript/shadow/compile/index.js';
import { Draft } from '../../sandbox/javascript/shadow/draft.js';

const script = new vm.Script(
  `${readFileSync(new URL('../../dist/sandbox/javascript/guest/shadow/index.js', import.meta.url), 'utf8')};exported`,
);
export const SHADOW_TOOLS = [
  { name: 'f', blocking: false, deterministic: false, write: false },
  { name: 'now', blocking: true, deterministic: false, write: false },
  { name: 'save', blocking: false, deterministic: false, write: true },
];

/** Returns a function that adds text and outcomes, runs a pass, and gives its report with each want spelled out. */
export function createPasses(tools, level, maxAhead) {
  const context = vm.createContext();
  const parse = vm.runInContext('JSON.parse', context);
  const inside = ({ value, error }) =>
    error ? { error } : { value: value === undefined ? value : parse(JSON.stringify(value)) };
  const definitions = new Map();
  const draft = new Draft();
  let report;
  let source = '';
  const onReport = (found) => {
    for (const definition of found.definitions) definitions.set(definition.number, definition);
    report = found;
  };
  const services = { clone: structuredClone, compile: compileStored };
  const pass = script.runInContext(context).install({ tools }, { services, cancelled: [0], report: onReport });

  return ({ text, ended, outcomes }) => {
    const { code } = draft.update({
      id: 1,
      from: source.length,
      text,
      ended,
      seed: 1,
      readings: [],
      level,
      reachesTools: true,
    });
    source += text;
    const updates = outcomes.map((update) => ({ ...update, outcomes: update.outcomes.map(inside) }));
    pass({
      variables: report ? undefined : [],
      segments: [],
      texts: [],
      outcomes: updates,
      cells: [code],
      maxAhead,
      maxGuesses: 3,
      maxMs: 20_000,
    });
    const wants = Array.from(report.wants, ([number, occurrence, , , guess]) => ({
      ...definitions.get(number),
      occurrence,
      guess,
    }));
    const blocked = draft.blocked([...report.notes], report.unfinished, new Set(tools.map(({ name }) => name)));
    return { ...report, wants, blocked };
  };
}

/** As `createPasses`, with the results of `f` by input, and the wanted calls as text: their arguments, and `?` after a guess. */
export function createShadow(level = 'balanced') {
  const pass = createPasses(SHADOW_TOOLS, level, 50);
  return ({ text = '', ended = false, results = [] }) => {
    const outcomes = results.map(([input, value]) => ({
      call: { tool: 'f', args: [input] },
      from: 0,
      outcomes: [value instanceof Error ? { error: { name: 'Error', message: value.message } } : { value }],
    }));
    const { wants, conclusive } = pass({ text, ended, outcomes });
    const spell = ({ tool, args = [], guess }) => {
      const input = args.map((part) => (typeof part === 'object' ? JSON.stringify(part) : part)).join();
      return `${tool === 'save' ? 'save:' : ''}${input}${guess ? '?' : ''}`;
    };
    return { conclusive, calls: wants.map(spell).join(' ') };
  };
}

export function foresee(text, { level, ended = false, results = {} } = {}) {
  return createShadow(level)({ text, ended, results: Object.entries(results) }).calls;
}
