// Anthropic reports running totals, with the cache apart from the input. The totals leave out compaction, an advisor and
// a model that declined. Where there was any of those, `iterations` lists all that was sampled.
import type { Usage } from '../types.js';

export type Counts = Record<string, unknown>;

function total(parts: Counts[], ...names: string[]): number {
  const counts = parts.flatMap((part) => names.map((name) => Number(part[`${name}_tokens`] ?? 0)));
  return counts.reduce((sum, count) => sum + count, 0);
}

export function billed(counts: Counts): Usage | undefined {
  if (Object.keys(counts).length === 0) return undefined;
  const iterations = (counts.iterations ?? []) as Counts[];
  const listsTheMessage = iterations.some(({ type }) => type === 'message' || type === 'fallback_message');
  const fellBack = iterations.some(({ type }) => type === 'fallback_message');
  // A model that declined before it gave any output is listed, but not billed.
  const charged = fellBack ? iterations.filter(({ output_tokens }) => output_tokens !== 0) : iterations;
  const parts = listsTheMessage ? charged : [counts, ...charged];
  return {
    inputTokens: total(parts, 'input', 'cache_read_input', 'cache_creation_input'),
    outputTokens: total(parts, 'output'),
  };
}
