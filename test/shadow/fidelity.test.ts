// A wrong shadow costs only speed and waste, so no equivalence test can see it. This one compares it with the program.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { callKey } from '../../sandbox/javascript/common/key.js';
import { featuredCases, plainCases } from '../equivalence/cases.js';
import { javascript } from '../equivalence/javascript/index.js';
import { expectedSteps } from '../equivalence/steps.js';
import { createWorld, VARIABLES } from '../equivalence/world.js';
import { createPlainRepl } from '../support/plain-repl.js';
import { createPasses } from './foresee.js';

const RUNS = Number(process.env.FIDELITY_CASES ?? 150);
const TOOLS = Object.entries(createWorld(0).tools).map(([name, { blocking = false }]) => ({
  name,
  blocking,
  deterministic: false,
  write: false,
}));
const PRELUDE = Object.entries(VARIABLES)
  .map(([name, value]) => `let ${name} = ${JSON.stringify(value)};`)
  .join('');

/** Each call meets a fresh world, so that its result depends on its arguments alone. */
const answer = (tool, args) => createWorld(0).tools[tool].act(...structuredClone(args));

async function callsMadeBy(source) {
  const keys = [];
  // The shadow takes it that nothing throws but a `throw`, so a program in which something else does is left out.
  let threwByItself = false;
  const caught = ({ name }) => (threwByItself ||= name === 'TypeError' || name === 'SyntaxError');
  const watched = source.replaceAll('catch {', 'catch (error) {').replaceAll(/catch \((\w+)\) \{/g, '$& caught($1);');
  const tools = TOOLS.map(({ name, blocking }) => {
    const call = (...args) => (keys.push(callKey(name, structuredClone(args))), answer(name, args));
    return [name, blocking ? call : async (...args) => call(...args)];
  });
  const { error } = await createPlainRepl({ tools: Object.fromEntries(tools), globals: { caught } }).run(watched);
  return error || threwByItself ? undefined : keys;
}

const SOURCES = [
  { what: 'plain code', cases: plainCases(javascript) },
  {
    what: 'pending keys, private fields and promises',
    cases: featuredCases(javascript, ['pending-keys', 'private-fields', 'promises']),
  },
];

test.for(SOURCES)(
  'at cautious, a pass is sure only of calls that the program makes, and with every result it finds them all: $what',
  { timeout: 600_000 },
  async ({ cases }) => {
    const property = fc.asyncProperty(cases, fc.infiniteStream(fc.boolean()), async (given, coins) => {
      const cell = { ...given.cells[0], mishap: undefined, redeclares: undefined };
      const [step] = await expectedSteps(javascript, { ...given, failing: 0, cells: [cell] });
      const source = PRELUDE + step.source.replaceAll('Date.now()', '1');
      const made = await callsMadeBy(source);
      fc.pre(made !== undefined);

      const pass = createPasses(TOOLS, 'cautious', 1000);
      const answered = new Map();
      for (let input = { text: source, ended: true, outcomes: [] }; ;) {
        const sure = pass(input).wants.filter(({ guess }) => !guess);
        const keys = sure.map(({ tool, args }) => callKey(tool, args));
        for (const [index, { occurrence }] of sure.entries()) {
          expect(made.filter((key) => key === keys[index]).length, `${keys[index]} in\n${source}`).toBeGreaterThan(
            occurrence,
          );
        }
        const open = sure.flatMap((want, index) =>
          want.occurrence < (answered.get(keys[index]) ?? 0) ? [] : [{ ...want, key: keys[index] }],
        );
        if (open.length === 0) return void expect(keys.sort(), source).toEqual(made.sort());
        const outcomes = open
          .filter((_, index) => index === open.length - 1 || coins.next().value)
          .map(({ key, number, tool, args }) => {
            const from = answered.get(key) ?? 0;
            answered.set(key, from + 1);
            return { call: number, from, outcomes: [{ value: answer(tool, args) }] };
          });
        input = { text: '', ended: true, outcomes };
      }
    });
    await fc.assert(property, { seed: 1, numRuns: RUNS });
  },
);
