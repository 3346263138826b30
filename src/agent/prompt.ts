// What the agent's model is told. Each language has its own words for some of it, and the helpers that these promise.
import type { AgentDialect } from '../languages/agent-dialect.js';

export const RESERVED_NAMES = ['context', 'llm_query', 'llm_query_batched', 'rlm_query', 'final_answer'];

/** The same for every question, so that a server's prefix cache holds. */
export function systemPrompt(dialect: AgentDialect, description: string): string {
  const { fenceTag, example, batchedCall, answerCall = 'final_answer(value)' } = dialect;
  return `\
You answer a question by writing code, over several turns. The material for it is in the variable \`context\`, which may be far too long to print.

To run a cell, put it in a fenced block marked \`${fenceTag}\`, and end your reply. The next message has the results.

\`\`\`${fenceTag}
${example}
\`\`\`

${description}

There are two more functions:
- \`${batchedCall}\` runs \`llm_query\` on every prompt at once, and returns the replies in order.
- \`${answerCall}\` gives your answer, if the reply's cells all succeed. A reply with no cell is taken as your answer too.

Look at the context first. Use code for what is exact, such as searching and counting. Use \`llm_query\` for what takes understanding, on pieces of a few thousand words.`;
}

export const firstMessage = (dialect: AgentDialect, question: string, context: unknown): string =>
  `\`context\` is ${dialect.describeValue(context)}.\n\nQuestion: ${question}`;

export const NO_REPLY = '(no reply)';
export const EMPTY = 'Your reply was empty. Write a cell, or give your answer.';
export const cutShort = (reason: string): string =>
  `Your reply was cut short (${reason}), so it gave no answer. Write a shorter cell, or give your answer.`;
export const ANSWER_DROPPED = 'A cell failed, so your final answer was not taken.';
export const LAST_TURN = 'This is your last turn. Give your answer now.';

export const cutNote = (chars: number): string =>
  `\n[… ${chars} characters cut to fit your context window. The REPL's variables are intact. …]\n`;
export const turnsCut = (turns: number): string =>
  `[Your first ${turns} turns were cut to fit your context window. The REPL's variables are intact.]`;
export const IMAGES_CUT = '[The images were cut to fit your context window.]';
export const IMAGES_REFUSED = '[The images cannot be shown to you: the request that held them failed.]';
