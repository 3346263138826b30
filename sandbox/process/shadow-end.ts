import type { Lanes } from './lanes.js';
import type { FromShadow, PassReport, PassRequest, SandboxConfig, ToShadow } from './protocol.js';

/** How long a pass may compute on one cell. Honest code before a call can take a good part of this. */
export const PASS_MS = 2000;
/** Natives do not look at that clock. This much later the isolate is interrupted. */
const INTERRUPT_MS = 2000;
const LOADED_CHARS_PER_MS = 2000;

export type Pass = Omit<PassRequest, 'config'>;

/** A language's isolate, and what it knows of one REPL. If `pass` rejects, it is given up. */
export interface Shadow {
  pass(request: Pass): Promise<void>;
  /** The pass that has begun is of no more use. It still ends with a report. */
  cancel(): void;
  dispose(): void;
}

export interface ShadowListener {
  report(report: PassReport): void;
  /** With `stuck`, only killing the process will free the isolate's thread. */
  lost(stuck?: boolean): void;
}

export interface ShadowHome {
  open(config: SandboxConfig, listener: ShadowListener): Shadow;
  lanes: Lanes;
  /** A shadow that has had no pass for this long gives back its memory. */
  idleMs: number;
}

/** How long a pass may take before it is interrupted. */
export function passLimitMs({ cells, segments }: Pick<Pass, 'cells' | 'segments'>): number {
  const chars = segments.flatMap(({ chunks }) => chunks).reduce((sum, { length }) => sum + length, 0);
  return Math.ceil(PASS_MS * cells.length + INTERRUPT_MS + chars / LOADED_CHARS_PER_MS);
}

/** One REPL's side of a shadow process. When anything goes wrong it drops all it has, and the host starts it over. */
export class ShadowEnd {
  readonly #home: ShadowHome;
  readonly #send: (message: FromShadow) => void;
  #shadow: Shadow | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** The last pass to be asked for was cancelled, perhaps while it waited for a lane. */
  #cancelled = false;

  constructor(home: ShadowHome, send: (message: FromShadow) => void) {
    this.#home = home;
    this.#send = send;
  }

  receive(message: ToShadow): void {
    if (message.type === 'cancel') this.#cancel();
    else if (message.type === 'dispose') this.#drop();
    else if (message.type === 'prepare') this.#prepare(message.config);
    else this.#queue(message);
  }

  #prepare(config: SandboxConfig): void {
    if (this.#shadow) return;
    const shadow: Shadow = this.#home.open(config, {
      report: (report) => {
        if (this.#shadow !== shadow) return;
        this.#send(report);
        if (report.final) this.#rest();
      },
      lost: (stuck) => {
        if (stuck) this.#send({ type: 'lost', stuck });
        else if (this.#shadow === shadow) this.#lose({ type: 'lost' });
      },
    });
    this.#shadow = shadow;
    this.#rest();
  }

  #queue({ config, ...request }: PassRequest): void {
    if (config) this.#prepare(config);
    const shadow = this.#shadow;
    if (!shadow) return;
    clearTimeout(this.#timer);
    this.#cancelled = false;
    const run = async (): Promise<void> => {
      if (this.#shadow !== shadow) return;
      const passing = shadow.pass(request);
      if (this.#cancelled) shadow.cancel();
      await passing;
    };
    this.#home.lanes.run(run).catch(() => this.#shadow === shadow && this.#lose({ type: 'lost' }));
  }

  #cancel(): void {
    this.#cancelled = true;
    this.#shadow?.cancel();
  }

  #rest(): void {
    this.#timer = setTimeout(() => this.#lose({ type: 'lost', idle: true }), this.#home.idleMs);
  }

  #lose(message: FromShadow): void {
    this.#drop();
    this.#send(message);
  }

  #drop(): void {
    clearTimeout(this.#timer);
    this.#shadow?.dispose();
    this.#shadow = undefined;
  }
}
