const TICK_MS = 0.001;

/** An isolate has only `Date.now`. Programs divide by the time between two readings, so these always differ. */
export function createClock(read = Date.now, latest = 0): () => number {
  return () => (latest = Math.max(latest + TICK_MS, read()));
}
