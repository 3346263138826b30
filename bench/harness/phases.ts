export type Phase = 'setting up' | 'timed';

/** Runs a part of a job in its phase. */
export type During = <Result>(phase: Phase, work: () => Promise<Result>) => Promise<Result>;

export const atAnyTime: During = (_phase, work) => work();

/**
 * Starting a Python keeps a core busy, which would slow the programs being timed beside it. So jobs go in waves: work
 * of one phase runs together, and work of the other waits until it has all ended.
 */
export function inWaves(): During {
  let current: Phase | undefined;
  let running = 0;
  let waiting: { phase: Phase; start(): void }[] = [];

  function admit(): void {
    if (running === 0) current = waiting[0]?.phase;
    const admitted = waiting.filter(({ phase }) => phase === current);
    waiting = waiting.filter(({ phase }) => phase !== current);
    running += admitted.length;
    for (const { start } of admitted) start();
  }

  return async (phase, work) => {
    await new Promise<void>((start) => {
      waiting.push({ phase, start });
      admit();
    });
    return work().finally(() => {
      running--;
      admit();
    });
  };
}
