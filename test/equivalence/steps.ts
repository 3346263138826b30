// Turns a case into steps: each is a cell's text, what happens around it, and what the oracle made of it.
import type { Case, CellPlan } from './cases.js';
import type { Dialect } from './dialect.js';
import { createReference, type Outcome, type Stop } from './expected.js';
import type { Kind } from './kinds.js';
import type { Scope, Variable } from './scope.js';
import type { World } from './world.js';

export interface Step
  extends
    Pick<CellPlan, 'chunks' | 'pauses' | 'ends' | 'waitMs'>,
    Partial<Pick<CellPlan, 'staysOpen' | 'outsideChanges' | 'unreported' | 'duringWrite' | 'resumes' | 'killed'>> {
  /** The step's place in its case. */
  index: number;
  /** The REPL that runs it: 0, or 1 for the neighbour. */
  owner: number;
  mishap?: CellPlan['mishap'] | CellPlan['listenerAbort'] | CellPlan['killAtWrite'];
  source: string;
  expected: Outcome;
}

type Delivery = Omit<Step, 'source' | 'expected'>;

/** Nobody can say where such an abort stops the cell, so the state after it is not compared. */
export const abortsAnywhere = ({ mishap }: Delivery) =>
  mishap?.kind === 'abort-while-running' || mishap?.kind === 'abort-from-listener';

export function stopOf({ mishap }: Delivery): Stop | undefined {
  if (mishap?.kind === 'abort-at-write') return { write: mishap.write, name: 'AbortError' };
  return mishap?.kind === 'kill-at-write' ? { write: mishap.write, name: 'SandboxError' } : undefined;
}

export const heldWrite = ({ duringWrite, index }: Delivery) => ({ path: duringWrite, text: `held ${index}` });

export function changeOutside(world: World, { outsideChanges = [], unreported = [], index }: Delivery) {
  for (const path of [...outsideChanges, ...unreported]) world.change(path, `change ${index}`);
}

/** Keeps the parts of a plan that the case's kinds call for. */
function deliveryOf(plan: CellPlan, kinds: Kind[], earlier: Step[]): Delivery {
  const { chunks, pauses, ends, waitMs, staysOpen, outsideChanges } = plan;
  const only = <Value>(kind: Kind, value: Value) => (kinds.includes(kind) ? value : undefined);
  const unlessOpen = <Value>(value: Value) => (earlier.at(-1)?.staysOpen ? undefined : value);
  // A REPL in another process would go on writing after the kill.
  const writesAlone = !kinds.includes('children') && !kinds.includes('neighbours');
  const killAtWrite = writesAlone ? only('kills', plan.killAtWrite) : undefined;
  return {
    ...{ chunks, pauses, ends, waitMs, staysOpen, outsideChanges },
    index: earlier.length,
    owner: only('neighbours', plan.owner) ?? 0,
    mishap: only('listener-aborts', plan.listenerAbort) ?? killAtWrite ?? plan.mishap,
    unreported: only('stamps', plan.unreported),
    duringWrite: unlessOpen(only('neighbours', plan.duringWrite)),
    resumes: unlessOpen(only('snapshots', plan.resumes)),
    killed: only('kills', plan.killed),
  };
}

function printCell(dialect: Dialect, plan: CellPlan, scope: Scope): string {
  const { redeclares, declarations, statements, featured = [], ending } = plan;
  const strings = scope.variables.filter(({ type }) => type === 'string');
  const redeclared = redeclares === undefined ? undefined : strings[redeclares % strings.length].name;
  const body = [...declarations, ...statements];
  for (const [place, statement] of featured) body.splice(place % (body.length + 1), 0, statement);
  return dialect.printCell([...body, ending], scope, redeclared);
}

/**
 * Prints each cell and runs it in the oracle, and adds for each REPL a last cell that returns its whole state. A
 * cell is printed after the one before it has run, so it uses only the variables whose declarations were reached.
 */
export async function expectedSteps(dialect: Dialect, { cells, failing, kinds }: Case): Promise<Step[]> {
  const owners = kinds.includes('neighbours') ? [0, 1] : [0];
  const plain = await createReference(dialect, failing, owners.length);
  let names = 0;
  const variables = owners.map((): Variable[] => [
    { name: 'topic', type: 'string' },
    { name: 'words', type: 'list' },
  ]);
  const steps: Step[] = [];
  let known = true;

  /** With `clears`, the cell also leaves its REPL as the next case expects it, which is cheaper than a new one. */
  async function stateOf(owner: number, clears: boolean): Promise<Step> {
    const source = dialect.printState(known ? variables[owner] : [], clears ? variables[owner] : []);
    const whole = { chunks: [source.length], pauses: 0, ends: false, waitMs: 0 };
    return { ...whole, index: steps.length, owner, source, expected: await plain.run(owner, source) };
  }

  for (const plan of cells) {
    const delivery = deliveryOf(plan, kinds, steps);
    const { owner, mishap } = delivery;
    const scope: Scope = {
      variables: variables[owner].map((old) => ({ ...old, assignable: true })),
      freshName: () => `v${++names}`,
      semicolons: plan.semicolons,
      canAwait: true,
      loops: [],
      kinds,
    };
    let source = printCell(dialect, plan, scope);

    if (delivery.duringWrite) await plain.run(1 - owner, `await save(${JSON.stringify(heldWrite(delivery))})`);
    changeOutside(plain.world, delivery);
    const checkpoint = mishap?.kind === 'kill-at-write' ? await stateOf(owner, false) : undefined;
    let expected: Outcome;
    if (mishap?.kind === 'syntax-error') {
      source += '\n)';
      expected = { output: '', error: { name: 'SyntaxError' }, writes: [] };
    } else if (mishap?.kind === 'abort-while-streaming') {
      expected = { output: '', error: { name: 'AbortError' }, writes: [] };
    } else {
      expected = await plain.run(owner, source, stopOf(delivery));
    }
    steps.push({ ...delivery, source, expected });
    known = !abortsAnywhere(delivery);
    if (!known) break;
    // The REPL goes back to the state before the cell that was killed.
    if (checkpoint && expected.error?.name === 'SandboxError') return plain.close().then(() => [...steps, checkpoint]);
    const defined = await Promise.all(scope.variables.map(({ name }) => plain.has(owner, name)));
    variables[owner] = scope.variables.filter((_, index) => defined[index]);
  }

  for (const owner of variables.keys()) steps.push(await stateOf(owner, true));
  await plain.close();
  return steps;
}
