import type { Scanner } from '../language.js';

/** No text is worth a pass to a shadow that wants nothing. */
export function createScanners(): () => Scanner {
  return () => ({ mentionsTool: false, mayCallTwice: false, scan: () => undefined, settle() {} });
}
