// The trajectories in Python. A line that names a tool ends where its calls become known, which plan.ts relies on.
import { LABEL_INSTRUCTION, TOTAL_INSTRUCTION } from '../sub-model.js';
import { answerCell } from './python-answer.js';
import { CHILD_QUESTION, type Scripts, turn } from './turns.js';

const PARSE = `\
import json, re
pattern = re.compile(r"^Date: (.+) \\|\\| User: (\\d+) \\|\\| Instance: (.+)$", re.M)
rows = [{"date": date, "user": int(user), "text": text} for date, user, text in pattern.findall(context)]
questions = [row["text"] for row in rows]`;

const CHUNK = `\
prompts = []
for i in range(0, len(questions), 50):
    prompts.append("${LABEL_INSTRUCTION}\\n" + "\\n".join(questions[i:i + 50]))`;

const COLLECT = `\
labels = [line for reply in replies for line in reply.strip().split("\\n")]
for row, label in zip(rows, labels):
    row["label"] = label
print(f"{len(labels)} labels for {len(rows)} rows")
print(rows[:3])`;

const BATCHED = 'replies = llm_query_batched(prompts)';
const COMPREHENSION = 'replies = [llm_query(prompt) for prompt in prompts]';

const THREAD_POOL = `\
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(max_workers=16) as pool:
    replies = list(pool.map(llm_query, prompts))`;

const batchesInALoop = (keep: string): string => `\
replies = []
for i in range(0, len(prompts), 8):
    batch = llm_query_batched(prompts[i:i + 8])
    replies.extend(${keep})
    print(f"{len(replies)} of {len(prompts)} chunks")`;

const SEQUENTIAL = `\
replies = []
for prompt in prompts:
    reply = llm_query(prompt)
    replies.append(reply)`;

const REDUCE = `\
totals = llm_query("${TOTAL_INSTRUCTION}\\n" + "\\n".join(replies))
print(totals)`;

const RECURSION = `\
size = -(-len(questions) // 4)
parts = ["\\n".join(questions[i * size:(i + 1) * size]) for i in range(4)]
replies = [rlm_query("${CHILD_QUESTION}", part) for part in parts]`;

const label = (...code: string[]): string =>
  turn('Each line needs a label, so I will split the work.', PARSE, ...code, COLLECT);

export const python: Scripts = {
  look: 'print(context[:800])',
  labelling: {
    batched: [label(CHUNK, BATCHED)],
    'batch-loop': [label(CHUNK, batchesInALoop('batch'))],
    sequential: [label(CHUNK, SEQUENTIAL)],
    'thread-pool': [label(CHUNK, THREAD_POOL)],
    'map-reduce': [label(CHUNK, COMPREHENSION, REDUCE)],
    recursion: [label(RECURSION)],
    retry: [
      label(CHUNK, batchesInALoop('json.loads(reply) for reply in batch')),
      turn('The replies are plain lines, not JSON. I will try again.', batchesInALoop('batch'), COLLECT),
    ],
  },
  childTurns: [
    turn(
      'I will label the lines in chunks.',
      'questions = context.split("\\n")',
      CHUNK,
      BATCHED,
      'final_answer("\\n".join(replies))',
    ),
  ],
  answerCell,
};
