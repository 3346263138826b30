// Runs the shadow's parser, transform and runtime in a plain context, with no process, isolate or clock in between.
import { readFileSync } from 'node:fs';
import vm from 'node:vm';
import { callKey } from '../../sandbox/common/key.js';
import { compileStored } from '../../sandbox/shadow/compile/index.js';
import { Draft } from '../../sandbox/shadow/draft.js';

const script = new vm.Script(
  `${readFileSync(new URL('../../dist/sandbox/guest/shadow/index.js', import.meta.url), 'utf8')};exported`,
);
const TOOLS = [
  { name: 'f', blocking: false, deterministic: false, write: false },
  { name: 'now', blocking: true, deterministic: false, write: false },
  { name: 'save', blocking: false, deterministic: false, write: true },
];

export function createShadow(level = 'balanced') {
  const context = vm.createContext();
  const inside = vm.runInContext('JSON.parse', context);
  const calls = new Map();
  const draft = new Draft();
  let report;
  let source = '';
  let first = true;
  const services = { clone: structuredClone, compile: compileStored };
  const pass = script.runInContext(context).install(
    { tools: TOOLS },
    {
      services,
      cancelled: [0],
      report: (found) => {
        for (const definition of found.definitions) calls.set(definition.number, definition);
        report = found;
      },
    },
  );

  /** Adds text and results, and returns the calls that are wanted: arguments joined, `?` after a guess. */
  return ({ text = '', ended = false, results = [] }) => {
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
    const outcomes = results.map(([input, value]) => ({
      key: callKey('f', [input]),
      from: 0,
      outcomes: [
        value instanceof Error
          ? { error: { name: 'Error', message: value.message } }
          : { value: inside(JSON.stringify(value)) },
      ],
    }));
    pass({
      variables: first ? [] : undefined,
      segments: [],
      texts: [],
      outcomes,
      cells: [code],
      maxAhead: 50,
      maxGuesses: 3,
      maxMs: 5000,
    });
    first = false;
    const spell = ([number, , , , guess]) => {
      const { tool, args = [] } = calls.get(number);
      const input = args.map((part) => (typeof part === 'object' ? JSON.stringify(part) : part)).join();
      return `${tool === 'save' ? 'save:' : ''}${input}${guess ? '?' : ''}`;
    };
    return { ...report, calls: Array.from(report.wants, spell).join(' ') };
  };
}

export function foresee(text, { level, ended = false, results = {} } = {}) {
  return createShadow(level)({ text, ended, results: Object.entries(results) }).calls;
}
