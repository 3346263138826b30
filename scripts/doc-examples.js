import { readFileSync } from 'node:fs';

/** The code of each block in `language` on a Markdown page of this repository. */
export function examplesIn(page, language = 'js') {
  const text = readFileSync(new URL(`../${page}`, import.meta.url), 'utf8');
  const blocks = [...text.matchAll(/^```(\w*)\r?\n(.*?)^```/gms)];
  return blocks.filter((block) => block[1] === language).map((block) => block[2]);
}
