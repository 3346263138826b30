// The scripted root's trajectories. Each looks at the context, has the sub-model label every line in chunks of 50, and
// computes the answer from those labels. They differ only in their language, and in how the calls are written.
import type { LanguageName } from '../../../src/index.js';
import type { Query } from '../tasks/query.js';
import { javascript } from './scripts/javascript.js';
import { python } from './scripts/python.js';
import { type Scripts, turn } from './scripts/turns.js';

const SCRIPTS: Partial<Record<LanguageName, Scripts>> = { javascript, python };

function scriptsOf(language: LanguageName): Scripts {
  const scripts = SCRIPTS[language];
  if (!scripts) throw new Error(`There are no scripted trajectories in ${language}. It needs a live model.`);
  return scripts;
}

export function stylesOf(language: LanguageName): string[] {
  return Object.keys(SCRIPTS[language]?.labelling ?? {});
}

export function childTurns(language: LanguageName = 'javascript'): string[] {
  return scriptsOf(language).childTurns;
}

/** What the root says, turn by turn. */
export function trajectory(style: string, query: Query, language: LanguageName = 'javascript'): string[] {
  const { look, labelling, answerCell } = scriptsOf(language);
  return [
    turn('I will look at the context first.', look),
    ...labelling[style]!,
    turn('Every line has a label. Now the answer.', answerCell(query)),
  ];
}
