import { setTimeout as sleep } from 'node:timers/promises';

const ROUNDS = 40;
const PAUSE_MS = 5;

/** A typical cell. Without its last line, it is one that is still being written. */
export const SAMPLE_CELL = `const notes = [];
for (const [i, doc] of ["a"].entries()) {
  if (!doc.length) continue;
  notes.push(await f(\`\${i + 1}\`, { doc }), (x) => x);
}`;

/** Exercises a process's parser and transform as it starts, with pauses, so that the first cells find them compiled. */
export async function warmUp(work: () => unknown): Promise<void> {
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(PAUSE_MS);
    work();
  }
}
