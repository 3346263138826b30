// Parses a cell. Like bash, just-bash would run the lines before a syntax error, and it lets some errors pass. A cell
// is checked whole, so that one with an error runs nothing.
import { FailureError, limitFailure } from '../../../process/failure.js';
import type { SandboxLimits } from '../../../process/protocol.js';
import { unwrap } from '../../../process/unwrap.js';
import { Parser, serialize, type Token } from './just-bash.js';
import { childrenOf, walk, type AnyNode, type ScriptNode, type StatementNode } from './nodes.js';

const NESTING = new Set(['If', 'For', 'CStyleFor', 'While', 'Until', 'Case', 'Subshell', 'Group', 'Script']);

export interface ParsedCell {
  script: ScriptNode;
  /** The line in the cell of each of its commands. */
  lines: Map<object, number>;
}

/** The code in a cell's text. Bash would take a fence for a substitution, and a carriage return for part of a word. */
export function normalize(source: string): string {
  return unwrap(source.replaceAll('\r\n', '\n'));
}

function syntaxError(message: string, line: number, column?: number): FailureError {
  return new FailureError({ name: 'SyntaxError', message, line, ...(column && { column }) });
}

function parseScript(source: string, limits: SandboxLimits): { script: ScriptNode; tokens: Token[] } {
  const parser = new Parser();
  try {
    return { script: parser.parse(source), tokens: parser.tokens };
  } catch (thrown) {
    const { name, message, line = 1, column, token } = thrown as Error & Partial<Token> & { token?: Token };
    if (name === 'RangeError' || /maximum parser nesting/i.test(message))
      throw new FailureError(limitFailure('nestingDepth', limits));
    const reason = message.replace(/^(Parse error at \d+:\d+|line \d+): /, '');
    if (/^(Too many tokens|Input too large)/.test(reason))
      throw new FailureError({ name: 'LimitError', message: `The cell is too long. ${reason}.` });
    const lastLine = source.trimEnd().split('\n').length;
    if (parser.tokens.length === 0 || (token && parser.tokens.includes(token)))
      throw syntaxError(reason, Math.min(line, lastLine), line <= lastLine ? column : undefined);
    // An error inside a word has its place in that word, at best. The word is the last token that was taken.
    const word = parser.tokens[parser.pos - 1] ?? parser.tokens[0]!;
    throw syntaxError(reason, Math.min(word.line + (token ? line - 1 : 0), lastLine));
  }
}

/** The parser drops the quotes from a `$(…)` inside arithmetic, which would split a tool's input into words. */
function restoreQuotes(arithmetic: AnyNode): void {
  const text = arithmetic.originalText as string | undefined;
  if (!text || !/\$\((?!\()/.test(text)) return;
  // With this, just-bash would parse the text once more as it runs.
  arithmetic.originalText = undefined;
  const commands: string[] = [];
  walk(new Parser().parse(`: <<END_OF_TEXT\n${text}\nEND_OF_TEXT`).statements, (node) => {
    if (node.type === 'CommandSubstitution') commands.push(serialize(node.body as ScriptNode));
    return node.type !== 'CommandSubstitution';
  });
  walk(arithmetic, (node) => {
    if (node.type === 'ArithCommandSubst') node.command = commands.shift() ?? node.command;
  });
}

/** For a child shell. Throws just-bash's own error. */
export function parseChild(source: string): ScriptNode {
  const script = new Parser().parse(source);
  if (source.includes('((')) walk(script, (node) => void (node.type === 'ArithmeticExpression' && restoreQuotes(node)));
  return script;
}

/** Throws a `FailureError` for a cell that cannot be run. */
export function parseCell(source: string, limits: SandboxLimits): ParsedCell {
  const { script, tokens } = parseScript(source, limits);
  const lines = new Map<object, number>();
  let latest = 1;
  // The lines inside a substitution are counted from its start, and `first` is the line that it is on.
  const visit = (node: AnyNode, first: number, depth: number): void => {
    const { deferredError } = node as Partial<StatementNode>;
    if (deferredError) {
      const token = tokens.find(({ value, line }) => value === deferredError.token && line >= latest);
      throw syntaxError(deferredError.message, token?.line ?? latest);
    }
    if (depth > limits.nestingDepth) throw new FailureError({ ...limitFailure('nestingDepth', limits), line: latest });
    if (typeof node.line === 'number' && node.redirections) lines.set(node, (latest = first + node.line - 1));
    if (node.type === 'SimpleCommand' && childrenOf(node).length === 0)
      throw syntaxError('a command is missing after `|`, `&&` or `||`', Math.min(latest, tokens.at(-1)!.line));
    if (node.type === 'ArithmeticExpression') restoreQuotes(node);
    const start = node.type === 'Script' ? latest : first;
    const inner = depth + Number(NESTING.has(node.type) && node !== (script as object));
    // A statement's error comes before the empty command that stands in for it.
    for (const child of childrenOf(node)) visit(child, start, inner);
  };
  visit(script as unknown as AnyNode, 1, 0);
  return { script, lines };
}
