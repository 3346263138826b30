/** How many of the `sorted` items have a time of at most `limit`. */
export function countUpTo<Item>(sorted: readonly Item[], limit: number, timeOf: (item: Item) => number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (timeOf(sorted[middle]!) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
