// The simulated sub-model. It knows every line's label, and errs more often as the temperature rises.
import { seeded } from '../random.js';
import { CODES, type Row } from '../tasks/task.js';

export type SubModel = (prompt: string, temperature: number) => string;

const ALL_CODES = Object.values(CODES);
/** The share of lines that are labelled at random, at temperature 1. */
const NOISE = 0.1;

export const LABEL_INSTRUCTION = `Label each question as ${ALL_CODES.join(', ')}. One label per line.`;
export const TOTAL_INSTRUCTION = 'Count each label in these lists.';

/** The same seed, prompt and temperature give the same reply, so levels are compared on equal luck. */
export function createSubModel(rows: readonly Row[], seed: number): SubModel {
  const codes = new Map(rows.map(({ text, label }) => [text, CODES[label]]));
  return (prompt, temperature) => {
    const [instruction, ...lines] = prompt.split('\n');
    if (instruction === TOTAL_INSTRUCTION) {
      return ALL_CODES.map((code) => `${code}: ${lines.filter((line) => line === code).length}`).join('\n');
    }
    const random = seeded(seed, prompt);
    const label = (line: string): string =>
      random.fraction() < NOISE * temperature ? random.pick(ALL_CODES) : (codes.get(line) ?? '?');
    return lines.map(label).join('\n') || '?';
  };
}
