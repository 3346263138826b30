// The search behind the `toolSearch` option. It is an ordinary pure tool, so no sandbox or shadow knows of it.
import type MiniSearch from 'minisearch';
import { tool } from '../calls/tool.js';
import { toJsonSchema } from '../common/validation.js';
import type { Language } from '../languages/language.js';
import { propertiesOf } from '../languages/schemas.js';
import type { Tool } from '../types.js';

export const SEARCH_TOOL = 'searchTools';

const MAX_DECLARED = 5;
const MAX_NAMED = 20;
/** The search runs in the host, and its time grows with the number of words. */
const MAX_QUERY_CHARS = 500;
const MIN_LOOSE_CHARS = 4;

/** It does not depend on the catalogue, so a prompt cache holds while tools come and go. */
const DESCRIPTION = `\
This REPL has more tools than are declared here. Look for one before you conclude that it is missing, and read its declaration before you call it.
Give a few words, such as "create issue", or the names of tools, and print the result. It declares the ${MAX_DECLARED} best matches, which are already defined, and names the next best. An empty text gives the names of all the tools.`;

/** `listPullRequests` and `list_pull_requests` both give three words. */
function wordsOf(text: string): string[] {
  return text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').match(/[\p{L}\p{N}]+/gu) ?? [];
}

async function indexOf(tools: ReadonlyMap<string, Tool>): Promise<MiniSearch> {
  const { default: Index } = await import('minisearch');
  const isLong = (word: string): boolean => word.length >= MIN_LOOSE_CHARS;
  const index = new Index({
    fields: ['id', 'description', 'parameters'],
    tokenize: wordsOf,
    searchOptions: { boost: { id: 3 }, prefix: isLong, fuzzy: (word) => isLong(word) && 0.2 },
  });
  for (const [id, { description, inputSchema }] of tools) {
    const properties = propertiesOf(toJsonSchema(inputSchema, 'input') ?? {});
    index.add({ id, description, parameters: properties.map(({ name }) => name).join(' ') });
  }
  return index;
}

export function createSearchTool(catalogue: Readonly<Record<string, Tool>>, language: Language): Tool {
  const tools = new Map(Object.entries(catalogue));
  let index: Promise<MiniSearch> | undefined;

  async function rank(query: string): Promise<string[]> {
    const named = query.split(/[\s,]+/).filter((word) => tools.has(word));
    const found = (await (index ??= indexOf(tools))).search(query);
    return [...new Set([...named, ...found.map(({ id }) => id as string)])];
  }

  return tool<string, string>({
    effect: 'pure',
    deterministic: true,
    blocking: true,
    description: DESCRIPTION,
    inputSchema: { type: 'string', maxLength: MAX_QUERY_CHARS },
    outputSchema: { type: 'string' },
    async execute(query) {
      if (query.trim() === '') return `The tools are: ${[...tools.keys()].sort().join(', ') || 'none'}.`;
      const names = await rank(query);
      if (names.length === 0) return 'No tool matches. Try other words, or an empty text for all the names.';
      const best = names.splice(0, MAX_DECLARED).map((name) => [name, tools.get(name)!] as const);
      const others = names.length > 0 ? `\n\nOther matches: ${names.slice(0, MAX_NAMED).join(', ')}.` : '';
      return language.declare(best) + others;
    },
  });
}
