// What the agent's model is told. Each language has its own words for some of it, and the helpers that these promise.
import type { AgentDialect } from '../languages/agent-dialect.js';

export const RESERVED_NAMES = ['context', 'llm_query', 'llm_query_batched', 'rlm_query', 'final_answer'];

/** The same for every question, so that a server's prefix cache holds. */
export function systemPrompt({ fenceTag, example, batchedCall }: AgentDialect, description: string): string {
  return `\
You answer a question by writing code, over several turns. The material for it is in the variable \`context\`, which may be far too long to print.

To run a cell, put it in a fenced block marked \`${fenceTag}\`, and end your reply. The next message has the results.

\`\`\`${fenceTag}
${example}
\`\`\`

${description}

There are two more functions:
- \`${batchedCall}\` runs \`llm_query\` on every prompt at once, and returns the replies in order.
- \`final_answer(value)\` gives your answer, if the reply's cells all succeed. A reply with no cell is taken as your answer too.

Look at the context first. Use code for what is exact, such as searching and counting. Use \`llm_query\` for what takes understanding, on pieces of a few thousand words.`;
}

export const firstMessage = (dialect: AgentDialect, question: string, context: unknown): string =>
  `\`context\` is ${dialect.describeValue(context)}.\n\nQuestion: ${question}`;

export const UNFINISHED = 'Your reply was empty or cut short. Write a shorter cell, or give your answer.';
export const ANSWER_DROPPED = 'A cell failed, so your final answer was not taken.';
export const LAST_TURN = 'This is your last turn. Give your answer now.';
