// Reads the programs in cases/LANGUAGE/*.md. Each states its own limit as a formula, worked out from its text alone:
//
//   ## two-steps
//   Limit: `max(a + LLM, b) + LLM`
//   ```js
//   const plan = await llm(question)/*a*/;
//   console.log(await llm(plan)/*b*/);
//   ```
//
// A mark such as /*a*/ is taken out before streaming, and stands for the time at which the text before it arrives.
import { readdirSync, readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import type { LanguageName } from 'sptc';
import { LANGUAGE_NAMES } from '../../src/languages/index.js';
import { streamMs } from '../harness/stream.js';
import { LATENCY } from './world.js';

export interface Program {
  /** `family/name`, where the family is the file. */
  name: string;
  language: LanguageName;
  /** Cells that ran before the clock starts. */
  earlier: string[];
  /** Cells that stream one after another, and then run in order. */
  cells: string[];
  /** It computes for long enough to disturb programs timed beside it. */
  heavy: boolean;
  /** The soonest that it can finish, given how long it computes, without sptc, before it first waits. */
  limitMs(computeMs: number): number;
}

const FENCE = /^```\w+( earlier)?\n(.*?)\n```$/gms;
const MARK = /\/\*([a-z])\*\//g;

function parseProgram(language: LanguageName, family: string, section: string): Program {
  const name = `${family}/${section.slice(0, section.indexOf('\n'))}`;
  const formula = /^Limit: `(.+)`$/m.exec(section)?.[1];
  if (!formula) throw new Error(`${name} has no "Limit:" line`);

  const earlier: string[] = [];
  const cells: string[] = [];
  const marks: Record<string, number> = {};
  let end = 0;
  for (const [, isEarlier, text = ''] of section.matchAll(FENCE)) {
    const source = text.replace(MARK, '');
    (isEarlier ? earlier : cells).push(source);
    if (isEarlier) continue;
    for (const { 1: mark = '', index } of text.matchAll(MARK)) {
      marks[mark] = end + streamMs(text.slice(0, index).replace(MARK, '').length);
    }
    end += streamMs(source.length);
  }
  const limitMs = (compute: number): number =>
    Math.max(end, runInNewContext(formula, { ...LATENCY, ...marks, end, compute, max: Math.max }, name));
  return { name, language, earlier, cells, heavy: formula.includes('compute'), limitMs };
}

function loadLanguage(language: LanguageName): Program[] {
  const folder = new URL(`cases/${language}/`, import.meta.url);
  return readdirSync(folder).flatMap((file) => {
    const sections = readFileSync(new URL(file, folder), 'utf8').replaceAll('\r\n', '\n').split(/^## /m).slice(1);
    return sections.map((section) => parseProgram(language, file.replace('.md', ''), section));
  });
}

export function loadPrograms(): Program[] {
  return LANGUAGE_NAMES.flatMap(loadLanguage);
}
