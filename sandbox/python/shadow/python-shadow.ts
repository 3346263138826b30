import { pack, unpack, type Packed } from '../../process/pack.js';
import type { Outcome, OutcomeUpdate, PassReport, SandboxConfig, ToolShape } from '../../process/protocol.js';
import { PASS_MS, passLimitMs, type Pass, type Shadow, type ShadowListener } from '../../process/shadow-end.js';
import { decodeValue, encodeValue } from '../common/values.js';
import type { Interpreter } from '../isolate/interpreter.js';
import type { Interpreters } from '../isolate/interpreters.js';

/** A native that ignores the interrupt for this long is cut off, and the interpreter is given up. */
const CUT_OFF_MS = 1000;
/** After an interrupt the state has to be loaded again, so a cancelled pass is given this long to end by itself. */
const GRACE_MS = 20;

/** A result that Python has no value for stays unknown. The real call will fail, and no pass need foresee that. */
function encodeOutcome(outcome: Outcome | undefined): Outcome<Uint8Array> | undefined {
  if (!outcome || outcome.error) return outcome;
  try {
    return { value: encodeValue(unpack(outcome.value)) };
  } catch {
    return undefined;
  }
}

function encodeUpdate({ call, from, outcomes }: OutcomeUpdate): OutcomeUpdate<Uint8Array> {
  return {
    call: typeof call === 'number' ? call : { tool: call.tool, args: encodeValue(unpack(call.args)) },
    from,
    outcomes: outcomes.map(encodeOutcome),
  };
}

/** One REPL's interpreter. All the work of a pass is done in it, by `sptc_shadow`, and this only carries values across. */
export class PythonShadow implements Shadow {
  readonly #listener: ShadowListener;
  readonly #starting: Promise<Interpreter>;
  readonly #argumentBytes: number;
  /** Until the first pass has taken them. */
  #tools: ToolShape[] | undefined;
  #running: Interpreter | undefined;
  #cancelling: NodeJS.Timeout | undefined;

  constructor(interpreters: Interpreters, config: SandboxConfig, listener: ShadowListener) {
    this.#listener = listener;
    this.#tools = config.tools;
    this.#argumentBytes = config.limits.argumentBytes;
    this.#starting = this.#start(interpreters, config);
    // The first pass will find out.
    this.#starting.catch(() => {});
  }

  async pass(request: Pass): Promise<void> {
    clearTimeout(this.#cancelling);
    const python = await this.#starting;
    const message = { ...request, outcomes: request.outcomes.map(encodeUpdate), tools: this.#tools, maxMs: PASS_MS };
    const softMs = passLimitMs(request);
    this.#tools = undefined;
    this.#running = python;
    const entry = await python.enter<PassReport<Uint8Array>>(message, { softMs, hardMs: softMs + CUT_OFF_MS });
    this.#running = undefined;
    if (entry.type !== 'returned') throw new Error(`The pass failed: ${'message' in entry ? entry.message : 'gone'}`);
    this.#report(entry.value);
  }

  cancel(): void {
    clearTimeout(this.#cancelling);
    this.#cancelling = setTimeout(() => this.#running?.interrupt(), GRACE_MS);
  }

  dispose(): void {
    this.#starting.then(
      (python) => python.dispose(),
      () => {},
    );
  }

  async #start(interpreters: Interpreters, config: SandboxConfig): Promise<Interpreter> {
    const python = await interpreters.open(config, {
      post: (report) => this.#report(report as PassReport<Uint8Array>),
      stuck: () => this.#listener.lost(true),
    });
    // V8 compiles each function of Python's WebAssembly when it first runs.
    await python.enter(null);
    return python;
  }

  #report({ definitions, ...rest }: PassReport<Uint8Array>): void {
    const packed = definitions.map(({ args, ...definition }) => ({ ...definition, args: args && this.#pack(args) }));
    this.#listener.report({ ...rest, definitions: packed });
  }

  /** The real call would be refused if this fails, so the host need only know that it is there. */
  #pack(args: Uint8Array): Packed | undefined {
    try {
      return pack(decodeValue(args, this.#argumentBytes));
    } catch {
      return undefined;
    }
  }
}
