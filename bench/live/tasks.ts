// Two tasks in OOLONG's style and two on a small project. Each comes with a cell in each language, for a model that
// cannot write one. Between them the cells cover independent calls, a loop that ends early, and no sub-call at all.
import type { LanguageName } from '../../src/index.js';
import { seeded } from '../oolong/random.js';
import { generateRows } from '../oolong/tasks/generate.js';
import { renderContext, type Task } from '../oolong/tasks/task.js';

export type Files = Record<string, string>;

export interface LiveTask extends Pick<Task, 'question' | 'context' | 'gold'> {
  name: string;
  /** Says all that a recording has to match. */
  id: string;
  language: LanguageName;
  /** The scripted cell. */
  cell: string;
  /** A project, for which the agent gets the coding tools. */
  files?: Files;
  /** What the files must be at the end. This is then the score, in place of the answer. */
  wanted?: Files;
}

type InBothLanguages = Omit<LiveTask, 'id' | 'language' | 'cell'> & { cells: Record<string, string> };

const ASK = 'Does this ask for a place? Say yes or no.';
const REVIEW = 'Does this code do what its name says? Say yes or no.';

function oolongTasks(lines: number, seed: number): InBothLanguages[] {
  const rows = generateRows(lines, seeded(seed));
  const context = renderContext(rows);
  const isPlace = rows.map(({ label }) => label === 'location');
  return [
    {
      name: 'count',
      context,
      question: "How many of the questions should be classified as 'location'? Answer in the form 'Answer: number'.",
      gold: { type: 'number', value: isPlace.filter(Boolean).length },
      cells: {
        javascript: `\
let count = 0;
for (const line of context.trim().split('\\n').slice(2)) {
  const reply = await llm_query(\`\${line}\\n${ASK}\`);
  if (/yes/i.test(reply)) count++;
}
final_answer(count);`,
        python: `\
count = 0
for line in context.splitlines()[2:]:
    reply = llm_query(f"{line}\\n${ASK}")
    count += "yes" in reply.lower()
final_answer(count)`,
      },
    },
    {
      // Most lines are no place, so the loop ends almost at once. That is the worst case for speculation.
      name: 'first',
      context,
      question:
        "Counting from 1, which is the first question that is not of the kind 'location'? Answer in the form 'Answer: number'.",
      gold: { type: 'number', value: isPlace.indexOf(false) + 1 },
      cells: {
        javascript: `\
let first = 0;
for (const [i, line] of context.trim().split('\\n').slice(2).entries()) {
  const reply = await llm_query(\`\${line}\\n${ASK}\`);
  if (!/yes/i.test(reply)) { first = i + 1; break; }
}
final_answer(first);`,
        python: `\
first = 0
for i, line in enumerate(context.splitlines()[2:]):
    reply = llm_query(f"{line}\\n${ASK}")
    if "yes" not in reply.lower():
        first = i + 1
        break
final_answer(first)`,
      },
    },
  ];
}

const PROJECT: Files = {
  'add.js': 'export const add = (a, b) => a + b;\n',
  'double.js': "import { add } from './add.js';\nexport const double = (n) => add(n, n);\n",
  'largest.js': 'export const largest = (numbers) => Math.min(...numbers);\n',
};

const CODING_TASKS: InBothLanguages[] = [
  {
    name: 'review',
    context: '',
    files: PROJECT,
    question: "Which file of the project has a bug? Answer in the form 'Answer: name'.",
    gold: { type: 'text', value: 'largest.js' },
    cells: {
      javascript: `\
const wrong = [];
for (const path of await glob({ pattern: '*.js' })) {
  const reply = await llm_query(\`\${await read({ path })}${REVIEW}\`);
  if (!/yes/i.test(reply)) wrong.push(path);
}
final_answer(wrong.join());`,
      python: `\
wrong = []
for path in glob(pattern="*.js"):
    reply = llm_query(read(path=path) + "${REVIEW}")
    if "yes" not in reply.lower():
        wrong.append(path)
final_answer(",".join(wrong))`,
    },
  },
  {
    name: 'rename',
    context: '',
    files: PROJECT,
    question: "Rename the function add to sum in all the project's files. Keep the names of the files.",
    gold: { type: 'text', value: '' },
    wanted: {
      ...PROJECT,
      'add.js': 'export const sum = (a, b) => a + b;\n',
      'double.js': "import { sum } from './add.js';\nexport const double = (n) => sum(n, n);\n",
    },
    cells: {
      javascript: `\
for (const path of await glob({ pattern: '*.js' })) {
  const text = await read({ path });
  await write({ path, content: text.replace(/add(?!\\.)/g, 'sum') });
}
final_answer('Done');`,
      python: `\
import re
for path in glob(pattern="*.js"):
    write(path=path, content=re.sub(r"add(?!\\.)", "sum", read(path=path)))
final_answer("Done")`,
    },
  },
];

/** Every task in every language. `lines` is the size of an OOLONG context. */
export function liveTasks(lines: number, seed: number): LiveTask[] {
  return (['javascript', 'python'] as const).flatMap((language) =>
    [...oolongTasks(lines, seed), ...CODING_TASKS].map(({ cells, ...task }) => ({
      ...task,
      id: `${task.name} in ${language}${task.files ? '' : `, ${lines} lines, seed ${seed}`}`,
      language,
      cell: cells[language]!,
    })),
  );
}
