import { check, oneOf } from '../common/check.js';
import type { LanguageName } from '../types.js';
import { javascript } from './javascript/index.js';
import type { Language } from './language.js';
import { python } from './python/index.js';

const LANGUAGES: Record<LanguageName, Language> = { javascript, python };

/** The language that an option or a REPL names. */
export function languageNamed(name: LanguageName = 'javascript'): Language {
  check('language', name, oneOf(Object.keys(LANGUAGES)));
  return LANGUAGES[name];
}
