import type { Query } from '../../tasks/query.js';

export const CHILD_QUESTION = 'Label every line of the context, in order.';

export const turn = (prose: string, ...code: string[]): string =>
  `${prose}\n\n\`\`\`repl\n${code.join('\n')}\n\`\`\`\n`;

/** What the scripted root says in one language. */
export interface Scripts {
  /** The first cell, which prints the start of the context. */
  look: string;
  /** For each style, the turns that leave every row with a label. */
  labelling: Record<string, string[]>;
  childTurns: string[];
  /** The last cell, which turns the labelled `rows` into the answer. */
  answerCell(query: Query): string;
}
