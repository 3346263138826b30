import type IsolatedVm from 'isolated-vm';
import { pack, unpack } from '../../process/pack.js';
import type {
  FromShadow,
  OutcomeUpdate,
  PassReport,
  PassRequest,
  SandboxConfig,
  ToShadow,
} from '../../process/protocol.js';
import type { PassInput, Report } from '../guest/shadow/pass.js';
import type { Factory } from '../isolate/factory.js';
import { compileStored } from './compile/index.js';
import { Draft } from './draft.js';
import type { Lanes } from '../../process/lanes.js';

/** How long a pass may compute on one cell. Honest code before a call can take a good part of this. */
const PASS_MS = 2000;
/**
 * Natives do not look at that clock. Past this the isolate is interrupted, and if that fails, the process is killed.
 */
const INTERRUPT_MS = 2000;
const STUCK_MS = 1000;
/** A shadow that has had no pass for this long gives back its memory. */
const IDLE_MS = 20_000;

const GLUE = 'return exported.install($0, { services: $1, report: $2, cancelled: new Int32Array($3) });';

function unpackOutcomes({ call, from, outcomes }: OutcomeUpdate): OutcomeUpdate<unknown> {
  return {
    call: typeof call === 'number' ? call : { tool: call.tool, args: unpack(call.args) },
    from,
    outcomes: outcomes.map((outcome) => (!outcome || outcome.error ? outcome : { value: unpack(outcome.value) })),
  };
}

/** One REPL's side of the shadow process. When anything goes wrong it drops all it has, and the host starts it over. */
export class ShadowRepl {
  readonly #factory: Factory;
  readonly #lanes: Lanes;
  readonly #send: (message: FromShadow) => void;
  readonly #cancelled = new Int32Array(new SharedArrayBuffer(4));
  #isolate: IsolatedVm.Isolate | undefined;
  #pass: Promise<IsolatedVm.Reference> | undefined;
  #tools = new Set<string>();
  #drafts = new Map<number, Draft>();
  /** The last report, unless its pass was cut short. */
  #last: Report | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(factory: Factory, lanes: Lanes, send: (message: FromShadow) => void) {
    this.#factory = factory;
    this.#lanes = lanes;
    this.#send = send;
  }

  receive(message: ToShadow): void {
    if (message.type === 'cancel') Atomics.store(this.#cancelled, 0, 1);
    else if (message.type === 'dispose') this.#drop();
    else if (message.type === 'prepare') this.#prepare(message.config);
    else if (message.config || this.#isolate) this.#queue(message);
  }

  #queue({ config, ...request }: PassRequest): void {
    if (config) this.#prepare(config);
    clearTimeout(this.#timer);
    Atomics.store(this.#cancelled, 0, 0);
    const isolate = this.#isolate;
    this.#lanes
      .run(async () => this.#isolate === isolate && this.#run(request))
      .catch(() => this.#isolate === isolate && this.#lose({ type: 'lost' }));
  }

  #prepare(config: SandboxConfig): void {
    if (this.#isolate) return;
    this.#tools = new Set(config.tools.map(({ name }) => name));
    this.#pass = this.#start(config);
    // The first pass will find out.
    this.#pass.catch(() => {});
    this.#rest();
  }

  async #start(config: SandboxConfig): Promise<IsolatedVm.Reference> {
    const factory = this.#factory;
    const isolate = new factory.ivm.Isolate({
      memoryLimit: config.limits.memoryMb,
      onCatastrophicError: () => this.#send({ type: 'lost', stuck: true }),
    });
    this.#isolate = isolate;
    const report = new factory.ivm.Callback((found: Report) => this.#isolate === isolate && this.#report(found), {
      ignored: true,
    });
    const args = [factory.copy(config), factory.services(compileStored), report, factory.copy(this.#cancelled.buffer)];
    return factory.load(isolate, await isolate.createContext(), 'shadow', GLUE, args);
  }

  async #run({ cells, outcomes, ...rest }: Omit<PassRequest, 'config'>): Promise<void> {
    const order = [...this.#drafts.keys()].join();
    this.#drafts = new Map(cells.map(({ id }) => [id, this.#drafts.get(id) ?? new Draft()]));
    const updates = cells.map((cell) => this.#drafts.get(cell.id)!.update(cell));
    const pass = await this.#pass!;

    const news =
      rest.variables ||
      rest.segments.length + rest.texts.length + outcomes.length > 0 ||
      order !== [...this.#drafts.keys()].join();
    if (!news && this.#last && !updates.some(({ changed }) => changed)) {
      this.#send({
        type: 'report',
        definitions: [],
        final: true,
        conclusive: false,
        complete: this.#last.complete,
        exhausted: false,
        needs: [],
      });
      return this.#rest();
    }
    const input: PassInput = {
      ...rest,
      cells: updates.map(({ code }) => code),
      outcomes: outcomes.map(unpackOutcomes),
      maxMs: PASS_MS,
    };
    const timeout =
      PASS_MS * cells.length +
      INTERRUPT_MS +
      rest.segments.flatMap(({ chunks }) => chunks).reduce((ms, { length }) => ms + length / 2000, 0);
    const watchdog = setTimeout(() => this.#send({ type: 'lost', stuck: true }), timeout + STUCK_MS);
    try {
      await pass.apply(undefined, [this.#factory.copy(input)], { timeout: Math.ceil(timeout) });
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
      return this.#lose({ type: 'lost' });
    }
    this.#send({
      ...packed,
      conclusive: report.conclusive && ![...this.#drafts.values()].some(({ behind }) => behind),
    });
    if (!report.final) return;
    this.#last = Atomics.load(this.#cancelled, 0) === 0 ? report : undefined;
    this.#rest();
  }

  #rest(): void {
    if (this.#isolate) this.#timer = setTimeout(() => this.#lose({ type: 'lost', idle: true }), IDLE_MS);
  }

  #lose(message: FromShadow): void {
    this.#drop();
    this.#send(message);
  }

  #drop(): void {
    clearTimeout(this.#timer);
    if (this.#isolate && !this.#isolate.isDisposed) this.#isolate.dispose();
    this.#isolate = this.#pass = this.#last = undefined;
    this.#drafts = new Map();
  }
}
