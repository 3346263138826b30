const TICK_MS = 0.001;

/** An isolate has only `Date.now`. Programs divide by the time between two readings, so these always differ. */
export function createClock(): () => number {
  let latest = 0;
  return () => (latest = Math.max(latest + TICK_MS, Date.now()));
}
