// The trajectories in JavaScript.
import { LABEL_INSTRUCTION, TOTAL_INSTRUCTION } from '../sub-model.js';
import { answerCell } from './javascript-answer.js';
import { CHILD_QUESTION, type Scripts, turn } from './turns.js';

const PARSE = `\
const pattern = /^Date: (.+) \\|\\| User: (\\d+) \\|\\| Instance: (.+)$/gm;
const rows = [...context.matchAll(pattern)].map(([, date, user, text]) => ({ date, user: Number(user), text }));
const questions = rows.map((row) => row.text);`;

const CHUNK = `\
const prompts = [];
for (let i = 0; i < questions.length; i += 50) {
  prompts.push('${LABEL_INSTRUCTION}\\n' + questions.slice(i, i + 50).join('\\n'));
}`;

const COLLECT = `\
const labels = replies.flatMap((reply) => reply.trim().split('\\n'));
rows.forEach((row, i) => (row.label = labels[i]));
console.log(\`\${labels.length} labels for \${rows.length} rows\`);
console.log(rows.slice(0, 3));`;

const BATCHED = 'const replies = await llm_query_batched(prompts);';
const PROMISE_ALL = 'const replies = await Promise.all(prompts.map((prompt) => llm_query(prompt)));';

const batchesInALoop = (keep: string): string => `\
const replies = [];
for (let i = 0; i < prompts.length; i += 8) {
  const batch = await llm_query_batched(prompts.slice(i, i + 8));
  replies.push(...${keep});
  console.log(\`\${replies.length} of \${prompts.length} chunks\`);
}`;

const SEQUENTIAL = `\
const replies = [];
for (const prompt of prompts) {
  const reply = await llm_query(prompt);
  replies.push(reply);
}`;

const REDUCE = `\
const totals = await llm_query('${TOTAL_INSTRUCTION}\\n' + replies.join('\\n'));
console.log(totals);`;

const RECURSION = `\
const size = Math.ceil(questions.length / 4);
const parts = [0, 1, 2, 3].map((i) => questions.slice(i * size, (i + 1) * size).join('\\n'));
const replies = await Promise.all(parts.map((part) => rlm_query('${CHILD_QUESTION}', part)));`;

const CHILD_TURNS = [
  turn(
    'I will label the lines in chunks.',
    "const questions = context.split('\\n');",
    CHUNK,
    BATCHED,
    "final_answer(replies.join('\\n'));",
  ),
];

const label = (...code: string[]): string =>
  turn('Each line needs a label, so I will split the work.', PARSE, ...code, COLLECT);

const LABELLING = {
  batched: [label(CHUNK, BATCHED)],
  'batch-loop': [label(CHUNK, batchesInALoop('batch'))],
  sequential: [label(CHUNK, SEQUENTIAL)],
  'promise-all': [label(CHUNK, PROMISE_ALL)],
  'map-reduce': [label(CHUNK, PROMISE_ALL, REDUCE)],
  recursion: [label(RECURSION)],
  retry: [
    label(CHUNK, batchesInALoop('batch.map((reply) => JSON.parse(reply))')),
    turn('The replies are plain lines, not JSON. I will try again.', batchesInALoop('batch'), COLLECT),
  ],
};

export const javascript: Scripts = {
  look: 'console.log(context.slice(0, 800));',
  labelling: LABELLING,
  childTurns: CHILD_TURNS,
  answerCell,
};
