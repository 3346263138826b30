// Reads what a prelude defines from its text, since it does not run again in a REPL that comes from a snapshot. What
// starts at the prelude's own margin is taken to be at its top level.
import type { Definition } from '../supplied.js';

const FUNCTION = /^(?:function +([\w:.-]+)|([\w:.-]+) *\( *\))/;
const VARIABLE = /^(?:(?:export|declare|readonly)(?: +-\w+)* +)?([A-Za-z_]\w*)=/;

/** A function's arguments have no names, so it is described by the comment above it. */
export function definitionsIn(prelude: string): Definition[] {
  const margin = /^([ \t]*)\S/m.exec(prelude)?.[1] ?? '';
  const comments: string[] = [];
  return prelude.split('\n').flatMap((whole): Definition[] => {
    const line = whole.startsWith(margin) ? whole.slice(margin.length) : '';
    if (/^#(?!!)/.test(line)) return (comments.push(line.slice(1)), []);
    const comment = comments.splice(0).join(' ');
    const [, afterKeyword, name = afterKeyword] = FUNCTION.exec(line) ?? [];
    const [, variable] = VARIABLE.exec(line) ?? [];
    if (name) return [{ name, comment }];
    return variable ? [{ name: variable, signature: `$${variable}` }] : [];
  });
}
