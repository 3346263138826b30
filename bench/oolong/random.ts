import { createHash } from 'node:crypto';

export interface Random {
  /** From 0 up to, but not including, 1. */
  fraction(): number;
  pick<Item>(items: readonly Item[]): Item;
}

/** A linear congruential generator whose sequence depends on `seed` alone. */
export function seeded(...seed: (string | number)[]): Random {
  let state = createHash('sha256').update(JSON.stringify(seed)).digest().readUInt32LE();
  const fraction = (): number => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  return { fraction, pick: (items) => items[Math.floor(fraction() * items.length)]! };
}
