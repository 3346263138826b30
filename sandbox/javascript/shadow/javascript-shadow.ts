import type IsolatedVm from 'isolated-vm';
import { pack, unpack } from '../../process/pack.js';
import type { OutcomeUpdate, PassReport, SandboxConfig } from '../../process/protocol.js';
import { PASS_MS, passLimitMs, type Pass, type Shadow, type ShadowListener } from '../../process/shadow-end.js';
import type { PassInput, Report } from '../guest/shadow/pass.js';
import type { Factory } from '../isolate/factory.js';
import { compileStored } from './compile/index.js';
import { Draft } from './draft.js';

/** If an interrupt has not stopped the isolate after this long, the process is killed. */
const STUCK_MS = 1000;

const GLUE = 'return exported.install($0, { services: $1, report: $2, cancelled: new Int32Array($3) });';

function unpackOutcomes({ call, from, outcomes }: OutcomeUpdate): OutcomeUpdate<unknown> {
  return {
    call: typeof call === 'number' ? call : { tool: call.tool, args: unpack(call.args) },
    from,
    outcomes: outcomes.map((outcome) => (!outcome || outcome.error ? outcome : { value: unpack(outcome.value) })),
  };
}

/** One REPL's isolate, and the drafts of its cells. */
export class JavaScriptShadow implements Shadow {
  readonly #factory: Factory;
  readonly #listener: ShadowListener;
  readonly #cancelled = new Int32Array(new SharedArrayBuffer(4));
  readonly #isolate: IsolatedVm.Isolate;
  readonly #pass: Promise<IsolatedVm.Reference>;
  readonly #tools: Set<string>;
  #drafts = new Map<number, Draft>();
  /** The last report, unless its pass was cut short. */
  #last: Report | undefined;

  constructor(factory: Factory, config: SandboxConfig, listener: ShadowListener) {
    this.#factory = factory;
    this.#listener = listener;
    this.#tools = new Set(config.tools.map(({ name }) => name));
    this.#isolate = new factory.ivm.Isolate({
      memoryLimit: config.limits.memoryMb,
      onCatastrophicError: () => listener.lost(true),
    });
    this.#pass = this.#start(config);
    // The first pass will find out.
    this.#pass.catch(() => {});
  }

  cancel(): void {
    Atomics.store(this.#cancelled, 0, 1);
  }

  dispose(): void {
    if (!this.#isolate.isDisposed) this.#isolate.dispose();
  }

  async #start(config: SandboxConfig): Promise<IsolatedVm.Reference> {
    const factory = this.#factory;
    const isolate = this.#isolate;
    const report = new factory.ivm.Callback((found: Report) => this.#report(found), { ignored: true });
    const args = [factory.copy(config), factory.services(compileStored), report, factory.copy(this.#cancelled.buffer)];
    return factory.load(isolate, await isolate.createContext(), 'shadow', GLUE, args);
  }

  async pass({ cells, outcomes, ...rest }: Pass): Promise<void> {
    Atomics.store(this.#cancelled, 0, 0);
    const order = [...this.#drafts.keys()].join();
    this.#drafts = new Map(cells.map(({ id }) => [id, this.#drafts.get(id) ?? new Draft()]));
    const updates = cells.map((cell) => this.#drafts.get(cell.id)!.update(cell));
    const pass = await this.#pass;

    const news =
      rest.variables ||
      rest.segments.length + rest.texts.length + outcomes.length > 0 ||
      order !== [...this.#drafts.keys()].join();
    if (!news && this.#last && !updates.some(({ changed }) => changed)) {
      return this.#listener.report({
        type: 'report',
        definitions: [],
        final: true,
        conclusive: false,
        complete: this.#last.complete,
        exhausted: false,
        needs: [],
      });
    }
    const input: PassInput = {
      ...rest,
      cells: updates.map(({ code }) => code),
      outcomes: outcomes.map(unpackOutcomes),
      maxMs: PASS_MS,
    };
    const timeout = passLimitMs({ cells, segments: rest.segments });
    const watchdog = setTimeout(() => this.#listener.lost(true), timeout + STUCK_MS);
    try {
      await pass.apply(undefined, [this.#factory.copy(input)], { timeout });
    } finally {
      clearTimeout(watchdog);
    }
  }

  #report(report: Report): void {
    const { notes, unfinished, ...rest } = report;
    let packed: PassReport;
    try {
      packed = {
        ...rest,
        blocked: notes && [...this.#drafts.values()].flatMap((draft) => draft.blocked(notes, unfinished, this.#tools)),
        definitions: report.definitions.map((definition) => ({
          ...definition,
          args: definition.args && pack(definition.args),
        })),
      };
    } catch {
      return this.#listener.lost();
    }
    this.#listener.report({
      ...packed,
      conclusive: report.conclusive && ![...this.#drafts.values()].some(({ behind }) => behind),
    });
    if (!report.final) return;
    this.#last = Atomics.load(this.#cancelled, 0) === 0 ? report : undefined;
  }
}
