/** The tags of the Markdown fences that hold a JavaScript or TypeScript cell. */
export const FENCE_TAGS: readonly string[] = ['js', 'javascript', 'mjs', 'node', 'ts', 'typescript', 'mts', 'repl'];
