import { toFailure } from '../../sandbox/process/failure.js';
import { unpack, type Packed } from '../../sandbox/process/pack.js';
import { Account, type Budgets } from '../calls/account.js';
import { LoneCall } from '../calls/direct.js';
import { packHostValue } from '../calls/host-values.js';
import { warnIfRejected } from '../common/awaitable.js';
import { check, ofType, strings } from '../common/check.js';
import { languageNamed } from '../languages/index.js';
import type { Language } from '../languages/language.js';
import { describeSupplied } from '../languages/supplied.js';
import type { Cell, CellOptions, Repl, ReplOptions } from '../types.js';
import type { OpenCell } from './cell.js';
import { Engine } from './engine.js';
import { formatResult } from './format-result.js';
import { checkCellOptions, checkReplOptions, checkResumeOptions, checkToolChanges, resolveBudgets } from './options.js';
import { decodeSnapshot, encodeSnapshot } from './sandbox/snapshot.js';
import { Supervisor } from './supervisor.js';
import { decodeSuspension, isSuspension } from './suspension/format.js';

function packVariables(variables: Record<string, unknown>): Packed {
  try {
    return packHostValue(variables);
  } catch (cause) {
    const entries = Object.entries(variables);
    if (entries.length > 1) for (const [name, value] of entries) packVariables({ [name]: value });
    throw new TypeError(
      `The variable ${entries[0]![0]} cannot be copied into the sandbox: ${toFailure(cause).message}`,
      { cause },
    );
  }
}

function expose(engine: Engine, supervisor: Supervisor, language: Language, options: ReplOptions): Repl {
  const budgets = resolveBudgets(options.speculation);
  const supplied = describeSupplied(language, options, engine.host.limits.outputChars);
  // A resumed cell has the number that it had, which its functions' stack frames keep.
  let lastCell = Math.max(0, (engine.suspension?.recording.cell ?? 0) - 1);
  let disposal: Promise<void> | undefined;

  const budgetsFor = (cellOptions: CellOptions): Budgets => {
    supervisor.checkOpen();
    checkCellOptions(cellOptions);
    return resolveBudgets(cellOptions.speculation, budgets);
  };

  const checkVariable = (name: string): void => {
    supervisor.checkOpen();
    check('A variable name', name, language.variableName);
  };

  const cell = (cellOptions: CellOptions = {}): Cell => {
    const cellBudgets = budgetsFor(cellOptions);
    return supervisor.start(cellOptions.signal, (onEnd) => engine.createCell(++lastCell, cellBudgets, onEnd)).handle;
  };

  const dispose = (): Promise<void> => {
    if (disposal) return disposal;
    // It is set before anything is aborted, since a listener may dispose again.
    disposal = Promise.resolve()
      .then(() => engine.dispose())
      .then(() => engine.events.emit('disposed', { time: performance.now() }));
    supervisor.close();
    return disposal;
  };

  return {
    language: language.name,
    toolSearch: options.toolSearch,
    get tools() {
      return engine.toolset.given;
    },
    caller: options.caller,
    cell,
    run(source, cellOptions) {
      check('The source of repl.run', source, ofType('string'));
      return cell(cellOptions).run({ source });
    },
    async resume(resumeOptions = {}) {
      checkResumeOptions(resumeOptions);
      const { suspended, ...cellOptions } = resumeOptions;
      const suspension = suspended ? await decodeSuspension(suspended, language.name) : engine.suspension;
      const cellBudgets = budgetsFor(cellOptions);
      if (!suspension) {
        throw new Error(
          'There is no suspended cell to resume: it has been resumed already, or the REPL has gone on without it. To resume one from its bytes, pass them to createRepl as the snapshot.',
        );
      }
      const open = (onEnd: () => void): OpenCell => engine.createCell(++lastCell, cellBudgets, onEnd, suspension);
      return supervisor.start(cellOptions.signal, open).handle.run({ source: suspension.recording.source });
    },
    call(name, input, callOptions = {}) {
      const account = new Account(budgetsFor(callOptions));
      return supervisor.start(callOptions.signal, (onEnd) => new LoneCall(engine.host, account, name, input, onEnd))
        .handle;
    },
    async get(name) {
      checkVariable(name);
      return unpack((await engine.request({ type: 'get', name })).value!);
    },
    async set(name, value) {
      checkVariable(name);
      await engine.request({ type: 'set', variables: packVariables({ [name]: value }) });
    },
    async setTools(changes) {
      supervisor.checkOpen();
      checkToolChanges(changes);
      await engine.setTools({ ...changes });
      engine.events.emit('tools', { time: performance.now() });
    },
    invalidate(resources) {
      if (resources !== undefined) check('The resources of repl.invalidate', resources, strings);
      engine.host.scope.announce({ resources, cause: { kind: 'invalidate' } });
    },
    describe: () => `${language.describe(engine.toolset.declared)}\n\n${supplied()}`,
    async snapshot() {
      supervisor.checkOpen();
      return encodeSnapshot(await engine.checkpoint(), language.name);
    },
    on: (name, listener) => engine.events.on(name, listener),
    dispose,
    [Symbol.asyncDispose]: dispose,
  };
}

/**
 * Starts a sandboxed REPL. Rejects for a wrong option, a bad snapshot or a prelude that fails.
 *
 * The tools and `authorize` are checked against the type of `caller`. The REPL itself carries that type only where it is
 * stated, as in `createRepl<Tenant>(…)`, so that REPLs with different callers can otherwise share a variable.
 */
export async function createRepl<Stated = unknown, Caller extends Stated = Stated>(
  options: ReplOptions<Caller> = {},
): Promise<Repl<Stated>> {
  checkReplOptions(options);
  const language = languageNamed(options.language);
  const names = Object.keys(options.variables ?? {});
  for (const name of names) check('A variable name', name, language.variableName);
  const budgets = resolveBudgets(options.speculation);
  const variables = names.length > 0 ? packVariables(options.variables!) : undefined;
  const { snapshot } = options;
  const state =
    snapshot && (await (isSuspension(snapshot) ? decodeSuspension : decodeSnapshot)(snapshot, language.name));
  if (options.packages?.length && !language.readPackages)
    throw new TypeError(`createRepl.packages is not for ${language.name}, whose cells cannot import.`);
  const packages = options.packages?.length ? await language.readPackages!(options.packages) : undefined;
  const engine = new Engine(options, language, packages);
  const supervisor = new Supervisor(options.parent?.signal, () => engine.abortLaunches());
  try {
    await engine.start(state, budgets.level !== 'off');
    if (variables) await engine.request({ type: 'set', variables });
    if (options.prelude && !state) {
      const { handle } = supervisor.start(undefined, (onEnd) => engine.createCell(0, budgets, onEnd));
      const result = await handle.run({ source: options.prelude });
      // Under a parent that has been aborted, every cell is aborted too, and says so.
      if (result.error && !options.parent?.signal.aborted)
        throw new Error(`The prelude failed: ${formatResult({ ...result, output: '' })}`);
    }
    const repl = expose(engine, supervisor, language, options);
    for (const tracer of engine.host.tracers) warnIfRejected(tracer.attach(repl, options.parent), 'A tracer');
    return repl as Repl<Stated>;
  } catch (error) {
    supervisor.close();
    await engine.dispose();
    throw error;
  }
}
