export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

export function geometricMean(values: readonly number[]): number {
  return Math.exp(mean(values.map(Math.log)));
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return mean(sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1));
}

/** Takes `count` samples, one after another. */
export async function repeat<Sample>(count: number, take: (index: number) => Promise<Sample>): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (let index = 0; index < count; index++) samples.push(await take(index));
  return samples;
}

export async function elapsedMs(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The least of `count` samples, which is the one that other work disturbed least. */
export async function leastOf(count: number, take: () => Promise<number>): Promise<number> {
  return Math.min(...(await repeat(count, take)));
}

/** Takes a sample for each item, one after another. */
export function inTurn<Item, Sample>(items: readonly Item[], take: (item: Item) => Promise<Sample>): Promise<Sample[]> {
  return repeat(items.length, (index) => take(items[index]!));
}
