// An isolate has only the language's own globals. These are the others that just-bash uses, with the clock, timers and
// chance taken from the cell that is running, so that a shadow or a replay sees what the real run does.
import { random } from '../../../process/random.js';
import type { Services } from '../../common/messages.js';
import { TextDecoder, TextEncoder } from './utf8.js';

declare const services: Services;

export interface World {
  /** Gives the next random number. */
  draw(): number;
  /** A reading is not `observed` if it is only for a file's time. */
  now(observed: boolean): number;
  setTimer(callback: () => void, ms: number): number;
  clearTimer(timer: number): void;
}

const NativeDate = Date;

export const realNow = Date.now;

let idleDraws = 0;
const IDLE: World = { draw: () => random(0, idleDraws++), now: realNow, setTimer: () => 0, clearTimer() {} };
let world = IDLE;

/** Without an argument, no cell is running. */
export function enterWorld(next = IDLE): void {
  world = next;
}

export function currentWorld(): World {
  return world;
}

class AbortSignal {
  aborted = false;
  readonly listeners = new Set<() => void>();

  addEventListener(_type: 'abort', listener: () => void): void {
    this.listeners.add(listener);
  }

  removeEventListener(_type: 'abort', listener: () => void): void {
    this.listeners.delete(listener);
  }
}

class AbortController {
  readonly signal = new AbortSignal();

  abort(): void {
    if (this.signal.aborted) return;
    this.signal.aborted = true;
    for (const listener of [...this.signal.listeners]) listener();
  }
}

const now = (): number => world.now(true);
Date.now = now;
Math.random = () => world.draw();

Object.assign(globalThis, {
  AbortController,
  TextDecoder,
  TextEncoder,
  Date: new Proxy(NativeDate, {
    construct: (_, args) => Reflect.construct(NativeDate, args.length > 0 ? args : [world.now(false)]) as Date,
  }),
  performance: { timeOrigin: 0, now },
  setTimeout: (callback: () => void, ms: number) => world.setTimer(callback, ms),
  clearTimeout: (timer: number) => world.clearTimer(timer),
  // just-bash binds these two as it loads, and never calls them.
  setInterval() {},
  clearInterval() {},
  atob: (text: string) => services.recode(text, 'base64', 'latin1'),
  btoa: (text: string) => services.recode(text, 'latin1', 'base64'),
  crypto: {
    // Only the names of temporary files come from here.
    getRandomValues(bytes: Uint8Array): Uint8Array {
      for (let index = 0; index < bytes.length; index++) bytes[index] = Math.random() * 256;
      return bytes;
    },
    subtle: {
      digest: async (name: string, buffer: ArrayBuffer) =>
        services.digest(name.replace('-', ''), new Uint8Array(buffer)).buffer,
    },
  },
});
