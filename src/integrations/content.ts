/** The text of a list of content blocks, as MCP and pi both shape them. */
export function textOf(content: readonly { type: string; text?: string }[]): string {
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}
