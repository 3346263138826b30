// The syntax tree of just-bash, and how to make and walk a little of it.
import type { CommandNode, PipelineNode, ScriptNode, SimpleCommandNode, StatementNode, WordNode } from 'just-bash';

export type { CommandNode, PipelineNode, ScriptNode, SimpleCommandNode, StatementNode, WordNode };
export type NodeOf<Type> = Extract<CommandNode, { type: Type }>;
export type FunctionNode = NodeOf<'FunctionDef'>;
export type LoopNode = NodeOf<'For' | 'CStyleFor' | 'While' | 'Until'>;
export type WordPart = WordNode['parts'][number];
export type Redirection = CommandNode['redirections'][number];

/** Any node, for code that looks at a few fields wherever they are. */
export type AnyNode = { type: string } & Record<string, unknown>;

export function isLoop(node: CommandNode | undefined): node is LoopNode {
  return node?.type === 'For' || node?.type === 'CStyleFor' || node?.type === 'While' || node?.type === 'Until';
}

export function isOutput({ operator }: Redirection): boolean {
  return operator.includes('>');
}

export function statementOf(command: CommandNode): StatementNode {
  const pipeline: PipelineNode = { type: 'Pipeline', commands: [command], negated: false };
  return { type: 'Statement', pipelines: [pipeline], operators: [], background: false };
}

export function wordOf(text: string): WordNode {
  return { type: 'Word', parts: [{ type: 'SingleQuoted', value: text }] };
}

/** The text of a word that has no quotes or expansions. */
export function literalOf(word: WordNode | null | undefined): string | undefined {
  const [part, more] = word?.parts ?? [];
  return part?.type === 'Literal' && !more ? part.value : undefined;
}

export function childrenOf(node: object): AnyNode[] {
  return Object.values(node)
    .flat()
    .filter((child): child is AnyNode => typeof child === 'object' && child !== null);
}

/** Visits a node and all below it, but nothing below one for which `visit` returns false. */
export function walk(node: object, visit: (node: AnyNode) => boolean | void): void {
  if (visit(node as AnyNode) !== false) for (const child of childrenOf(node)) walk(child, visit);
}
