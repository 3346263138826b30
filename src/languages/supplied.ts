// The end of a REPL's description: what its host has put in it. It never has a variable's value, which may be long, or
// secret, or written to mislead the model.
import type { ReplOptions } from '../types.js';
import type { Language } from './language.js';

/** Something that a prelude defines at its top level. */
export interface Definition {
  name: string;
  /** For a function or a class: its first line, without the body, and what its comment says. */
  signature?: string;
  comment?: string;
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

function section(heading: string, items: string[]): string[] {
  return items.length > 0 ? [[heading, ...items.map((item) => `- ${item}`)].join('\n')] : [];
}

/** A name that starts with an underscore is the prelude's own business. */
function describePrelude(definitions: Definition[]): string[] {
  const latest = new Map(definitions.map((definition) => [definition.name, definition]));
  const items = [...latest.values()]
    .filter(({ name }) => !name.startsWith('_'))
    .map(({ name, signature = name, comment }) => `\`${oneLine(signature)}\`${comment ? `: ${oneLine(comment)}` : ''}`);
  return section('These helpers are already defined:', items);
}

/** The variables are looked at now, since the host may change or free them. The prelude is read when it is first needed. */
export function describeSupplied(language: Language, options: ReplOptions, outputChars: number): () => string {
  const { variables = {}, prelude } = options;
  const held = Object.keys(variables)
    .sort()
    .map((name) => `\`${name}\`: ${language.agent.describeValue(variables[name])}`);
  const limit = `You see at most ${outputChars} characters of a cell's result. Past that, the middle is left out.`;
  let text: string | undefined;
  return () =>
    (text ??= [
      ...section('These variables are already set:', held),
      ...describePrelude((prelude && language.definitionsIn?.(prelude)) || []),
      outputChars === Infinity ? "A cell's result has no limit on its length." : limit,
    ].join('\n\n'));
}
