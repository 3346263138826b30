// What the agent's model is told, and the helpers that those words promise.

/** The variable in which `final_answer` leaves the answer. */
export const ANSWER = '__answer';

export const RESERVED_NAMES = ['context', 'llm_query', 'llm_query_batched', 'rlm_query', 'final_answer'];

// `final_answer` changes nothing but its own REPL. As a tool it would be a write, and so would every `rlm_query`.
export const PRELUDE = `\
var ${ANSWER};
function final_answer(value) {
  if (value === undefined || value instanceof Promise) throw new TypeError('final_answer needs a value. Is an await missing?');
  const plain = (key, item) => (item instanceof Map ? Object.fromEntries(item) : item instanceof Set ? [...item] : item);
  ${ANSWER} = typeof value === 'object' ? JSON.stringify(value, plain) : String(value);
}
function llm_query_batched(prompts) {
  return Promise.all(prompts.map((prompt) => tools.llm_query(prompt)));
}`;

/** The same for every question, so that a server's prefix cache holds. */
export function systemPrompt(description: string): string {
  return `\
You answer a question by writing code, over several turns. The material for it is in the variable \`context\`, which may be far too long to print.

To run a cell, put it in a fenced block marked \`repl\`, and end your reply. The next message has the results.

\`\`\`repl
console.log(JSON.stringify(context).slice(0, 500));
\`\`\`

${description}

There are two more functions:
- \`await llm_query_batched(prompts)\` runs \`llm_query\` on every prompt at once, and returns the replies in order.
- \`final_answer(value)\` gives your answer, if the reply's cells all succeed. A reply with no cell is taken as your answer too.

Look at the context first. Use code for what is exact, such as searching and counting. Use \`llm_query\` for what takes understanding, on pieces of a few thousand words.`;
}

function describeContext(context: unknown): string {
  if (typeof context === 'string') return `a string of ${context.length} characters`;
  return Array.isArray(context) ? `an array of ${context.length} items` : `of type ${typeof context}`;
}

export const firstMessage = (question: string, context: unknown): string =>
  `\`context\` is ${describeContext(context)}.\n\nQuestion: ${question}`;

export const UNFINISHED = 'Your reply was empty or cut short. Write a shorter cell, or give your answer.';
export const ANSWER_DROPPED = 'A cell failed, so your final answer was not taken.';
export const LAST_TURN = 'This is your last turn. Give your answer now.';
