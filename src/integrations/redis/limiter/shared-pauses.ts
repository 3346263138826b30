import { randomUUID } from 'node:crypto';
import type { BackOff } from '../../../limits/back-off.js';
import type { Ticket } from '../../../limits/slots.js';
import type { PauseRecord } from './queue-script.js';

/**
 * Shares each tool's back-off between hosts, by the tool's name. Every reply has the latest, and a tool takes it on just
 * before one of its calls is given a slot, which is in time to stop a launch.
 */
export class SharedPauses {
  readonly #onChange: () => void;
  readonly #unsent = new Map<string, PauseRecord>();
  /** The id of the last pause that each tool gave or took. */
  readonly #known = new WeakMap<BackOff, string | undefined>();

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get pending(): boolean {
    return this.#unsent.size > 0;
  }

  follow({ target }: Ticket): void {
    const { backOff } = target.tool;
    if (this.#known.has(backOff)) return;
    const tool = target.name.toWellFormed();
    this.#known.set(backOff, undefined);
    backOff.listener = (pause) => {
      const id = randomUUID();
      this.#known.set(backOff, id);
      this.#unsent.set(tool, { ...pause, id, tool });
      this.#onChange();
    };
  }

  adopt({ target }: Ticket, pauses: readonly PauseRecord[] = []): void {
    const { backOff } = target.tool;
    const pause = pauses.find(({ tool }) => tool === target.name);
    if (!pause || pause.id === this.#known.get(backOff) || this.#unsent.has(pause.tool)) return;
    this.#known.set(backOff, pause.id);
    backOff.adopt(pause);
  }

  /** One that is lost is not sent again: the other hosts then learn from their own failures. */
  take(): PauseRecord[] {
    const pauses = [...this.#unsent.values()];
    this.#unsent.clear();
    return pauses;
  }
}
