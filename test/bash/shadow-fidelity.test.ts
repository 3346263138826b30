// On generated programs: whichever results a pass has, each call that it is sure of is one that the program makes.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printStatements, statement } from '../equivalence/bash/statements.js';
import type { Scope } from '../equivalence/scope.js';
import { createWorld } from '../equivalence/world.js';
import { openShadow, type Wanted } from './shadow-passes.js';

const START = 'topic=tides; words=(one two three)\n';
const { tools } = createWorld(0);
const READS = ['ask', 'narrow', 'show', 'lookUp', 'judge', 'load'];
const WRITES = ['save', 'clearFolder', 'shout'];

const resultOf = (tool: string, args: unknown[]) => (WRITES.includes(tool) ? '' : tools[tool].act(...args));
const keyOf = ({ tool, args, occurrence }: Wanted) => JSON.stringify([tool, args, occurrence]);

test('a pass never wants a call that the program does not make', { timeout: 120_000 }, async () => {
  const foresee = await openShadow(READS, WRITES);
  let foreseen = 0;
  const programs = fc.array(statement, { minLength: 2, maxLength: 5 }).map((statements) => {
    let names = 0;
    const variables: Scope['variables'] = [
      { name: 'topic', type: 'string', assignable: true },
      { name: 'words', type: 'list', assignable: true },
    ];
    const scope = {
      variables,
      freshName: () => `v${++names}`,
      semicolons: false,
      canAwait: true,
      loops: [],
      kinds: [],
    };
    return START + printStatements(statements, scope);
  });
  const property = fc.asyncProperty(programs, fc.array(fc.boolean(), { minLength: 1 }), async (source, known) => {
    const whole = await foresee(source, { answer: resultOf });
    expect([whole.conclusive, whole.blocked]).toEqual([true, []]);
    let asked = 0;
    const answer = (tool, args) => (known[asked++ % known.length] ? resultOf(tool, args) : undefined);
    const sure = (await foresee(source, { answer })).wants.filter(
      ({ guess, unknownFields }) => !guess && !unknownFields,
    );
    expect(whole.wants.map(keyOf)).toEqual(expect.arrayContaining(sure.map(keyOf)));
    foreseen += sure.length;
  });
  await fc.assert(property, {
    seed: Number(process.env.EQUIVALENCE_SEED ?? 1),
    numRuns: Number(process.env.EQUIVALENCE_CASES ?? 100),
  });
  expect(foreseen).toBeGreaterThan(100);
});
