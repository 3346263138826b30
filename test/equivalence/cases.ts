// A case is a few cells, and everything that happens around them: how they stream, how the tools behave, what aborts.
import fc from 'fast-check';
import { createReference, type Outcome } from './expected.js';
import { printStatements, type Scope, type Variable } from './scope.js';
import { declaration, ending, statement } from './statements.js';

export const VARIABLES = { topic: 'tides', words: ['one', 'two', 'three'] };

const rarely = <Value>(arbitrary: fc.Arbitrary<Value>, oneIn: number) =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });

const mishap = fc.oneof(
  fc.record({ kind: fc.constant('abort-while-streaming'), share: fc.nat(100) }),
  fc.record({ kind: fc.constant('abort-at-write'), write: fc.integer({ min: 1, max: 2 }) }),
  fc.record({ kind: fc.constant('abort-while-running'), afterMs: fc.nat(6) }),
  fc.record({ kind: fc.constant('syntax-error') }),
  // What streams is a draft, and `run({ source })` brings the real text.
  fc.record({ kind: fc.constant('rewritten') }),
);

const cell = fc.record({
  redeclares: rarely(fc.nat(5), 4),
  declarations: fc.array(declaration, { maxLength: 3 }),
  statements: fc.array(statement, { maxLength: 5 }),
  ending,
  semicolons: fc.boolean(),
  /** The lengths of the deltas, in a cycle. */
  chunks: fc.array(fc.oneof(fc.constant(10_000), fc.integer({ min: 1, max: 12 }), fc.integer({ min: 13, max: 90 })), {
    minLength: 1,
    maxLength: 4,
  }),
  /** How many times the stream pauses, which lets the shadow see an unfinished cell. */
  pauses: fc.nat(8),
  ends: fc.boolean(),
  waitMs: fc.nat(8),
  /** The next cell streams before this one runs. */
  staysOpen: rarely(fc.constant(true), 4),
  mishap: rarely(mishap, 5),
  /** Files that change after the cell has streamed. `invalidate` reports them. */
  outsideChanges: rarely(fc.subarray(['dir/0', 'dir/1', 'top'], { minLength: 2 }), 3),
});

const small = fc.integer({ min: 1, max: 4 });

export const cases = fc.record({
  cells: fc.oneof(fc.tuple(cell), fc.array(cell, { minLength: 1, maxLength: 3 })),
  budgets: rarely(
    fc.record({ maxInFlight: small, maxAhead: small, maxGuesses: small, maxWasted: small }, { requiredKeys: [] }),
    5,
  ),
  /** Of successive executions, in a cycle. */
  latencies: fc.array(fc.nat(3), { minLength: 1, maxLength: 5 }),
  failing: fc.constantFrom(0, 0, 1, 4),
  /** Every nth early execution fails, though a real one would not. */
  earlyFailures: rarely(small, 10),
  /** `authorize` refuses every nth early launch. */
  postponements: rarely(small, 8),
});

export type Case = typeof cases extends fc.Arbitrary<infer Value> ? Value : never;
export type Step = Omit<
  Case['cells'][number],
  'redeclares' | 'declarations' | 'statements' | 'ending' | 'semicolons'
> & {
  source: string;
  expected: Outcome;
};

function readBack({ name, type }: Variable): string {
  return type === 'box' ? `${name}.text` : type === 'helper' || type === 'formatter' ? `typeof ${name}` : name;
}

/**
 * Prints each cell and runs it in plain JavaScript, and adds a last cell that returns the whole state. A cell is
 * printed after the one before it has run, so it uses only the variables whose declarations were reached.
 */
export async function expectedSteps({ cells, failing }: Case): Promise<Step[]> {
  const plain = createReference(failing, VARIABLES);
  let names = 0;
  let variables: Variable[] = [
    { name: 'topic', type: 'string' },
    { name: 'words', type: 'list' },
  ];
  const steps: Step[] = [];

  for (const { redeclares, declarations, statements, ending, semicolons, ...delivery } of cells) {
    const scope: Scope = {
      variables: variables.map((old) => ({ ...old, assignable: true })),
      freshName: () => `v${++names}`,
      semicolons,
      canAwait: true,
      loops: [],
    };
    let source = '';
    if (redeclares !== undefined) {
      const strings = scope.variables.filter(({ type }) => type === 'string');
      source = `let ${strings[redeclares % strings.length].name} = "again";\n`;
    }
    source += printStatements([...declarations, ...statements, ending], scope);

    const { mishap, outsideChanges = [] } = delivery;
    for (const path of outsideChanges) plain.files.set(path, `change ${steps.length}`);
    let expected: Outcome;
    if (mishap?.kind === 'syntax-error') {
      source += '\n)';
      expected = { output: '', error: { name: 'SyntaxError' }, writes: [] };
    } else if (mishap?.kind === 'abort-while-streaming') {
      expected = { output: '', error: { name: 'AbortError' }, writes: [] };
    } else {
      expected = await plain.run(source, mishap?.kind === 'abort-at-write' ? mishap.write : undefined);
    }
    steps.push({ ...delivery, source, expected });
    // Nobody can say where that abort stops the cell, so the state after it is not compared.
    if (mishap?.kind === 'abort-while-running') return steps;
    variables = scope.variables.filter(({ name }) => plain.has(name));
  }

  const source = `({ ${variables.map((variable) => `${variable.name}: ${readBack(variable)}`).join(', ')} })`;
  const whole = {
    chunks: [source.length],
    pauses: 0,
    ends: false,
    waitMs: 0,
    staysOpen: undefined,
    mishap: undefined,
    outsideChanges: undefined,
  };
  return [...steps, { ...whole, source, expected: await plain.run(source) }];
}
