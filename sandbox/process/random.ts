const { imul } = Math;

function mix(input: number): number {
  let bits = imul(input ^ (input >>> 16), 0x21f0aaad);
  bits = imul(bits ^ (bits >>> 15), 0x735a2d97);
  return (bits ^ (bits >>> 15)) >>> 0;
}

/** A cell's nth `Math.random()`, from its 48-bit seed. Both isolates draw the same numbers, with only a count to keep. */
export function random(seed: number, count: number): number {
  const high = mix(mix(count ^ seed) + seed / 2 ** 32);
  const low = mix(high ^ mix(count + 0x9e3779b9) ^ seed);
  return ((high >>> 5) * 2 ** 26 + (low >>> 6)) / 2 ** 53;
}
