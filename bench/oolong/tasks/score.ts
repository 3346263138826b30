// The scoring rules of OOLONG (arXiv:2511.02817) and of OOLONG-Pairs (arXiv:2512.24601).
import { pairKey } from './query.js';
import { type Gold, parseDate } from './task.js';

const COMPARISONS = ['more common', 'less common', 'same frequency'];
const SHORT = 20;

function extract(answer: string): string {
  if (!answer.includes(':')) return answer.length < SHORT ? answer : answer.trim().split(/\s+/).at(-1)!;
  const text = answer
    .split(':')
    .at(-1)!
    .trim()
    .replace(/[*[\]]/g, '');
  return text.length < SHORT ? text : (COMPARISONS.find((phrase) => text.includes(phrase)) ?? text);
}

function scorePairs(answer: string, gold: ReadonlySet<string>): number {
  const given = new Set(
    [...answer.matchAll(/\(\s*(\d+)\s*,\s*(\d+)\s*\)/g)].map(([, a, b]) => pairKey(Number(a), Number(b))),
  );
  if (given.size + gold.size === 0) return 1;
  return (2 * [...given].filter((pair) => gold.has(pair)).length) / (given.size + gold.size);
}

/** From 0 to 1. */
export function score(answer: string, gold: Gold): number {
  if (gold.type === 'pairs') return scorePairs(answer, gold.value);
  const text = extract(answer);
  if (gold.type === 'text')
    return Number(text === gold.value || (COMPARISONS.includes(text) && gold.value.includes(text)));
  if (gold.type === 'date') return Number(parseDate(text) === gold.value);
  return /^\s*[-+]?\d+\s*$/.test(text) ? 0.75 ** Math.abs(Number(text) - gold.value) : 0;
}
