import { pack, unpack } from '../../process/pack.js';
import type { OutcomeUpdate, PassReport, SandboxConfig } from '../../process/protocol.js';
import { passLimitMs, type Pass, type Shadow, type ShadowListener } from '../../process/shadow-end.js';
import type { PrintedUpdate, ShadowServices } from '../common/messages.js';
import { toPrinted } from '../common/text.js';
import type { ShadowGuest } from '../guest/shadow/index.js';
import { ShellIsolate, type GuestScript } from '../isolate/shell-isolate.js';

function toPrintedUpdate({ call, from, outcomes }: OutcomeUpdate): PrintedUpdate {
  return {
    call: typeof call === 'number' ? call : { tool: call.tool, args: unpack(call.args) as unknown[] },
    from,
    outcomes: outcomes.map((outcome) => outcome && toPrinted(outcome)),
  };
}

/** One REPL's shadow isolate. All the work of a pass is done in it, and this only carries values across. */
export class BashShadow implements Shadow {
  readonly #listener: ShadowListener;
  readonly #isolate: ShellIsolate<ShadowGuest>;
  readonly #started: Promise<void>;
  #cancelled = false;
  #final: PassReport | undefined;

  constructor(script: GuestScript, config: SandboxConfig, listener: ShadowListener) {
    this.#listener = listener;
    this.#isolate = new ShellIsolate(script, config.limits.memoryMb, () => listener.lost(true));
    this.#started = this.#isolate
      .start<ShadowServices>({ stopping: () => this.#cancelled, report: (report) => this.#report(report) })
      .then(() => this.#isolate.enter('start', [config]))
      .then(() => this.#isolate.enter('warmUp', []));
    // The first pass will find out.
    this.#started.catch(() => {});
  }

  async pass(request: Pass): Promise<void> {
    this.#cancelled = false;
    await this.#started;
    const outcomes = request.outcomes.map(toPrintedUpdate);
    await this.#isolate.enter('pass', [{ ...request, outcomes }], passLimitMs(request));
    // The host may ask for the next pass as soon as it has this report, so the isolate must be free by then.
    const report = this.#final;
    this.#final = undefined;
    if (!report) throw new Error('The pass ended without a report.');
    this.#listener.report(report);
  }

  cancel(): void {
    this.#cancelled = true;
  }

  dispose(): void {
    this.#isolate.dispose();
  }

  #report({ definitions, ...rest }: PassReport<unknown[]>): void {
    const packed = definitions.map(({ args, ...definition }) => ({ ...definition, args: args && pack(args) }));
    if (rest.final) this.#final = { ...rest, definitions: packed };
    else this.#listener.report({ ...rest, definitions: packed });
  }
}
