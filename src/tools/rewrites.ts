// While a file is rewritten in place, it holds half of each text. So that no read in this process returns that, rewrites
// are counted, and a read that one has overlapped is made again. Searches run on other threads, which share the count.

/** It is odd during a rewrite. */
export type RewriteCount = Int32Array;

export const rewrites: RewriteCount = new Int32Array(new SharedArrayBuffer(4));

/** `rewrite` is synchronous, so only other threads ever see the count odd. */
export function whileRewriting(count: RewriteCount, rewrite: () => void): void {
  Atomics.add(count, 0, 1);
  try {
    rewrite();
  } finally {
    Atomics.add(count, 0, 1);
  }
}

export async function betweenRewrites<Result>(count: RewriteCount, read: () => Result): Promise<Awaited<Result>> {
  for (;;) {
    const before = Atomics.load(count, 0);
    const result = await read();
    if (before % 2 === 0 && Atomics.load(count, 0) === before) return result;
  }
}
