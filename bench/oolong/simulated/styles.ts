// The scripted root's trajectories. Each looks at the context, has the sub-model label every line in chunks of 50, and
// computes the answer from those labels. They differ only in their language, and in how the calls are written.
import type { LanguageName } from '../../../src/index.js';
import type { Query } from '../tasks/query.js';
import { javascript } from './scripts/javascript.js';
import { python } from './scripts/python.js';
import { type Scripts, turn } from './scripts/turns.js';

const SCRIPTS: Record<LanguageName, Scripts> = { javascript, python };

export function stylesOf(language: LanguageName): string[] {
  return Object.keys(SCRIPTS[language].labelling);
}

export function childTurns(language: LanguageName = 'javascript'): string[] {
  return SCRIPTS[language].childTurns;
}

/** What the root says, turn by turn. */
export function trajectory(style: string, query: Query, language: LanguageName = 'javascript'): string[] {
  const { look, labelling, answerCell } = SCRIPTS[language];
  return [
    turn('I will look at the context first.', look),
    ...labelling[style]!,
    turn('Every line has a label. Now the answer.', answerCell(query)),
  ];
}
