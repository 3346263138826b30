// How a command's words become a tool's arguments.
//
//     llm "Why?"                        ["Why?"]
//     search --query x --limit 3        [{ query: "x", limit: 3 }]    (3 is a number if the schema says so)
//     search x                          [{ query: "x" }]              (if the schema's first property is query)
//     sort notes | llm                  [the sorted notes]
import type { ToolShape, WordType } from '../../../process/protocol.js';

/** The host takes this as a call like any other, and attaches what it is given to the result. */
export const DISPLAY: ToolShape = {
  name: 'display',
  blocking: true,
  deterministic: false,
  write: false,
  parameters: ['mimeType', 'data'],
  needsInput: true,
};

const FLAG = /^--([A-Za-z_$][\w$.-]*)(?:=(.*))?$/s;

/** Text that is not JSON stays text, and then the tool's schema says what is wrong with it. */
function parseJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return /^-?\d+$/.test(text) && !Number.isSafeInteger(value) ? text : value;
  } catch {
    return text;
  }
}

function convert(text: string, type: WordType = 'string'): unknown {
  if (type === 'string') return text;
  const value = parseJson(text);
  if (!type.endsWith('[]') || Array.isArray(value)) return value;
  return [type === 'string[]' ? text : value];
}

function toObject({ parameters = [], wordTypes = {}, rest }: ToolShape, words: readonly string[]): unknown[] {
  const fields = new Map<string, unknown>();
  const positional: string[] = [];
  const add = (name: string, text: string): void => {
    const type = Object.hasOwn(wordTypes, name) ? wordTypes[name] : undefined;
    const [earlier, value] = [fields.get(name), convert(text, type)];
    if (!Array.isArray(earlier) || !type?.endsWith('[]')) fields.set(name, value);
    else for (const item of value as unknown[]) earlier.push(item);
  };
  for (let index = 0, flags = true; index < words.length; index++) {
    const [, name, attached] = (flags && FLAG.exec(words[index]!)) || [];
    const next = words[index + 1];
    if (flags && words[index] === '--') flags = false;
    else if (name === undefined) positional.push(words[index]!);
    else if (attached !== undefined) add(name, attached);
    else if (next === undefined || (wordTypes[name] === 'boolean' && !/^(true|false)$/.test(next)))
      fields.set(name, true);
    else add(name, words[++index]!);
  }
  const free = parameters.filter((name) => !fields.has(name));
  const surplus = positional.filter((text, place) => {
    const name = free[place] ?? rest;
    if (name !== undefined) add(name, text);
    return name === undefined;
  });
  return [Object.fromEntries(fields), ...surplus];
}

/** Whether a command with no words reads its standard input. One that can do without leaves a loop's input alone. */
export function readsInput({ parameters, needsInput }: ToolShape, isOwn: boolean): boolean {
  return isOwn || !parameters || Boolean(needsInput);
}

/** `input` is the standard input, for a command that has no words. */
export function toolArguments(shape: ToolShape, words: readonly string[], input: string): unknown[] {
  let end = input.length;
  while (input[end - 1] === '\n') end--;
  const [first = input.slice(0, end), ...others] = words;
  if (!shape.parameters) {
    const named = !shape.wordType && words.length > 0 && FLAG.test(first) && (words.length > 1 || !/\s/.test(first));
    return named ? toObject(shape, words) : [convert(first, shape.wordType), ...others];
  }
  const whole = others.length === 0 && !shape.positional && first.trimStart().startsWith('{') && parseJson(first);
  if (typeof whole === 'object') return [whole];
  return toObject(shape, words.length > 0 ? words : first ? ['--', first] : []);
}
