import type { Tape } from '../../process/tape.js';
import type { Services } from '../guest/environment.js';

/** Puts `performance.now` and random bytes on the running cell's tape, if it has one. */
export function tapeServices(services: Services, tapeOf: () => Tape | undefined): Services {
  // Each isolate counts from its own start, so a replayed reading may be ahead of it. Time must not go back from there.
  let shiftMs = 0;
  return {
    ...services,
    now() {
      const live = services.now() + shiftMs;
      const time = tapeOf()?.through('now', live) ?? live;
      shiftMs += Math.max(0, time - live);
      return time;
    },
    randomBytes(length) {
      const live = services.randomBytes(length);
      return tapeOf()?.bytes(live) ?? live;
    },
  };
}
