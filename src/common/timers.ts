/** A delay that `setTimeout` honours. Past 2^31 ms it would fire at once. */
export function timerMs(ms: number): number {
  return Math.min(Math.ceil(ms), 2 ** 31 - 1);
}
