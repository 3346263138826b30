import { extname } from 'node:path';
import { check, oneOf } from '../common/check.js';
import type { LanguageName } from '../types.js';
import { bash } from './bash/index.js';
import { javascript } from './javascript/index.js';
import type { Language } from './language.js';
import { python } from './python/index.js';

const LANGUAGES: Record<LanguageName, Language> = { javascript, python, bash };

export const LANGUAGE_NAMES = Object.keys(LANGUAGES) as LanguageName[];

/** The language that an option or a REPL names. */
export function languageNamed(name: LanguageName = 'javascript'): Language {
  check('language', name, oneOf(LANGUAGE_NAMES));
  return LANGUAGES[name];
}

/** The language that a file's extension names, if any. */
export function languageOfFile(path: string): LanguageName | undefined {
  return LANGUAGE_NAMES.find((name) => LANGUAGES[name].extensions.includes(extname(path).toLowerCase()));
}
