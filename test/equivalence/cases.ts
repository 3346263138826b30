// A case is a few cells, and everything that happens around them: how they stream, how the tools behave, what aborts.
import fc from 'fast-check';
import type { Dialect } from './dialect.js';
import { someKinds, type Kind } from './kinds.js';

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

const cellParts = ({ declaration, statement, ending }: Dialect) => ({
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

const shortParts = ({ declaration, statement }: Dialect) => ({
  declarations: fc.array(declaration, { maxLength: 1 }),
  statements: fc.array(statement, { minLength: 1, maxLength: 1 }),
  pauses: fc.nat(3),
});

const victims = fc.constantFrom('real', 'shadow', 'both');

/** A cell of a case that has kinds. Each part counts only in a case of the kind that it serves. */
const featuredCell = (dialect: Dialect) =>
  fc.record({
    ...cellParts(dialect),
    ...shortParts(dialect),
    statements: fc.constant([]),
    /** Each with its place among the other statements. */
    featured: fc.array(fc.tuple(fc.nat(5), dialect.featuredStatement), { minLength: 1, maxLength: 2 }),
    /** Long enough for the shadow to launch something, and at times for a child to start. */
    waitMs: fc.oneof(fc.nat(8), fc.integer({ min: 20, max: 60 })),
    owner: fc.nat(1),
    /** The other REPL is in the middle of a write to this file while the cell streams. */
    duringWrite: rarely(fc.constantFrom('dir/0', 'top'), 3),
    /** Notes that change after the cell has streamed. Nothing reports them. */
    unreported: rarely(fc.subarray(['note/0', 'note/1'], { minLength: 1 }), 2),
    listenerAbort: rarely(
      fc.record({
        kind: fc.constant('abort-from-listener'),
        on: fc.constantFrom(
          'launched',
          'launched',
          'requested',
          'started',
          'settled',
          'claimed',
          'ran',
          'wasted',
          'output',
        ),
        nth: fc.integer({ min: 1, max: 3 }),
      }),
      2,
    ),
    /** The processes that are killed after the cell has streamed. */
    killed: rarely(victims, 2),
    killAtWrite: rarely(
      fc.record({
        kind: fc.constant('kill-at-write'),
        write: fc.constant(1),
        victims: fc.constantFrom('real', 'both'),
      }),
      3,
    ),
    /** The REPL is replaced by one from its snapshot before the cell opens. */
    resumes: rarely(fc.constant(true), 2),
  });

const small = fc.integer({ min: 1, max: 4 });

const caseParts = {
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
  /** The REPLs have an `authorize` even if the case needs none. Without one, calls launch synchronously. */
  asks: fc.boolean(),
};

const cell = (dialect: Dialect) => fc.record(cellParts(dialect));

/** One REPL, and long cells. */
export const plainCases = (dialect: Dialect) =>
  fc.record({
    ...caseParts,
    kinds: fc.constant<Kind[]>([]),
    cells: fc.oneof(fc.tuple(cell(dialect)), fc.array(cell(dialect), { minLength: 1, maxLength: 3 })),
  });

/** One REPL and one short cell, as most real ones are. */
const shortCases = (dialect: Dialect) =>
  fc.record({
    ...caseParts,
    kinds: fc.constant<Kind[]>([]),
    cells: fc.tuple(fc.record({ ...cellParts(dialect), ...shortParts(dialect) })),
  });

/** Short cells, with some kinds, or with exactly those that are `chosen`. */
export function featuredCases(dialect: Dialect, chosen?: Kind[]) {
  const inChildren = rarely(fc.integer({ min: 1, max: 2 }), 3);
  const parts = {
    ...caseParts,
    kinds: someKinds(dialect.kinds, chosen),
    cells: fc.oneof(
      fc.array(featuredCell(dialect), { minLength: 1, maxLength: 2 }),
      fc.array(featuredCell(dialect), { minLength: 1, maxLength: 3 }),
    ),
    /** As `earlyFailures` and `postponements`, for the calls of children. */
    childFailures: inChildren,
    childRefusals: inChildren,
  };
  return fc
    .record(parts)
    .map((given) =>
      given.kinds.includes('children') ? given : { ...given, childFailures: undefined, childRefusals: undefined },
    );
}

export const cases = (dialect: Dialect) => fc.oneof(plainCases(dialect), shortCases(dialect), featuredCases(dialect));

type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;

export type Victims = ValueOf<typeof victims>;
export type CellPlan = ValueOf<ReturnType<typeof cell>> & Partial<ValueOf<ReturnType<typeof featuredCell>>>;
export type Case = Omit<ValueOf<ReturnType<typeof plainCases>>, 'cells'> & {
  cells: CellPlan[];
  childFailures?: number;
  childRefusals?: number;
};
