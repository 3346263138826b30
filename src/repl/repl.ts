import { toFailure } from '../../sandbox/process/failure.js';
import { pack, unpack, type Packed } from '../../sandbox/process/pack.js';
import { openDirectCall } from '../calls/direct.js';
import { Account } from '../calls/host.js';
import { check, ofType, strings } from '../common/check.js';
import { describe } from '../languages/javascript/describe.js';
import { Engine } from './engine.js';
import { formatResult } from './format-result.js';
import { checkCellOptions, checkReplOptions, checkVariableName, resolveBudgets, type Budgets } from './options.js';
import { decodeSnapshot, encodeSnapshot } from './sandbox/snapshot.js';
import type { Cell, CellOptions, DirectCall, Repl, ReplOptions } from '../types.js';

function packVariables(variables: Record<string, unknown>): Packed {
  try {
    return pack(variables);
  } catch (cause) {
    const entries = Object.entries(variables);
    if (entries.length > 1) for (const [name, value] of entries) packVariables({ [name]: value });
    throw new TypeError(
      `The variable ${entries[0]![0]} cannot be copied into the sandbox: ${toFailure(cause).message}`,
      { cause },
    );
  }
}

function expose(engine: Engine, options: ReplOptions, budgets: Budgets): Repl {
  const tools = Object.freeze({ ...options.tools });
  /** Direct calls and cells that have not ended. They stop with the call that this REPL serves, and with the REPL. */
  const active = new Set<{ abort(): void }>();
  const parentSignal = options.parent?.signal;
  const abortAll = (): void => [...active].forEach((work) => work.abort());
  parentSignal?.addEventListener('abort', abortAll, { once: true });
  let lastCell = 0;
  let disposal: Promise<void> | undefined;

  const checkAlive = (): void => {
    if (disposal) throw new Error('The REPL has been disposed.');
  };

  const budgetsFor = (cellOptions: CellOptions): Budgets => {
    checkAlive();
    checkCellOptions(cellOptions);
    return resolveBudgets(cellOptions.speculation, budgets);
  };

  /** Opens a cell or a call, and ties it to `signal` until it ends. */
  const supervise = <Work extends { abort(): void }>(
    signal: AbortSignal | undefined,
    open: (onEnd: () => void) => Work,
  ): Work => {
    const abort = (): void => work.abort();
    const work = open(() => {
      active.delete(work);
      signal?.removeEventListener('abort', abort);
    });
    active.add(work);
    signal?.addEventListener('abort', abort, { once: true });
    if (signal?.aborted || parentSignal?.aborted) abort();
    return work;
  };

  const cell = (cellOptions: CellOptions = {}): Cell => {
    const cellBudgets = budgetsFor(cellOptions);
    return supervise(cellOptions.signal, (onEnd) => engine.openCell(++lastCell, cellBudgets, onEnd).handle);
  };

  const dispose = (): Promise<void> => {
    parentSignal?.removeEventListener('abort', abortAll);
    return (disposal ??= Promise.resolve(abortAll())
      .then(() => engine.dispose())
      .then(() => engine.events.emit('disposed', { time: performance.now() })));
  };

  return {
    tools,
    caller: options.caller,
    cell,
    run(source, cellOptions) {
      check('The source of repl.run', source, ofType('string'));
      return cell(cellOptions).run({ source });
    },
    call(name, input, callOptions = {}): DirectCall {
      const callBudgets = budgetsFor(callOptions);
      const level = callOptions.signal?.aborted || parentSignal?.aborted ? 'off' : callBudgets.level;
      return supervise(callOptions.signal, (onEnd) =>
        openDirectCall(engine.host, new Account({ ...callBudgets, level }), name, input, onEnd),
      );
    },
    async get(name) {
      checkAlive();
      checkVariableName(name);
      return unpack((await engine.request({ type: 'get', name })).value!);
    },
    async set(name, value) {
      checkAlive();
      checkVariableName(name);
      await engine.request({ type: 'set', variables: packVariables({ [name]: value }) });
    },
    invalidate(resources) {
      if (resources !== undefined) check('The resources of repl.invalidate', resources, strings);
      engine.host.world.invalidate(resources);
    },
    describe: () => describe(tools),
    async snapshot() {
      checkAlive();
      return encodeSnapshot(await engine.checkpoint());
    },
    on: (name, listener) => engine.events.on(name, listener),
    dispose,
    [Symbol.asyncDispose]: dispose,
  };
}

/** Starts a sandboxed REPL. Rejects for a wrong option, a bad snapshot or a prelude that fails. */
export async function createRepl(options: ReplOptions = {}): Promise<Repl> {
  checkReplOptions(options);
  const budgets = resolveBudgets(options.speculation);
  const variables = Object.keys(options.variables ?? {}).length > 0 ? packVariables(options.variables!) : undefined;
  const state = options.snapshot && (await decodeSnapshot(options.snapshot));
  const engine = new Engine(options);
  try {
    await engine.start(state, budgets.level !== 'off');
    if (variables) await engine.request({ type: 'set', variables });
    if (options.prelude && !state) {
      const result = await engine.openCell(0, budgets, () => {}).handle.run({ source: options.prelude });
      if (result.error) throw new Error(`The prelude failed: ${formatResult({ ...result, output: '' })}`);
    }
    const repl = expose(engine, options, budgets);
    for (const tracer of engine.host.tracers) tracer.attach(repl, options.parent);
    return repl;
  } catch (error) {
    await engine.dispose();
    throw error;
  }
}
