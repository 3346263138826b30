// Real OOLONG tasks, from a folder that the user supplies. It holds:
//
// - `tasks.jsonl`, with a task on each line: `id`, `task_group`, `context_len_tokens`, `question`, `answer` (as in
//   "['entity']"), `answer_type`, `context_file` and `context_with_labels_file`.
// - The context files, with lines such as `Date: Jul 28, 2024 || User: 46526 || Instance: …`. In the labelled file they
//   end in `|| Label: entity`.
// - Optionally `pairs-questions.json`, as `[{ "task": 1, "question": "…" }]`, from appendix E.1 of arXiv:2512.24601. They
//   are asked of the first 787 lines of the first context, and their answers are computed from its labels.
//
// https://github.com/brainqub3/RLM has ten tasks in this layout under `.claude/skills/rlm/eval/data`. Rename its
// `oolong_trec_coarse.jsonl` to `tasks.jsonl`.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readText } from '../../../src/cli/read-text.js';
import { parseJson, readJson, readLines } from '../files.js';
import { parseQuestion, solve } from './query.js';
import { type Gold, type Label, LABELS, parseDate, renderContext, type Row, SIZES, type Task } from './task.js';

const TaskLine = z.object({
  id: z.union([z.number(), z.string()]),
  task_group: z.string(),
  context_len_tokens: z.number().positive(),
  question: z.string(),
  answer: z.string(),
  answer_type: z.string(),
  context_file: z.string(),
  context_with_labels_file: z.string(),
});
const PairsQuestions = z.array(z.object({ task: z.number(), question: z.string() }));

/** The answer is a Python list, as printed. Only its first item counts. */
function parseGold(answer: string, type: string): Gold {
  const [, year, month, day] = /^\[datetime\.date\((\d+), (\d+), (\d+)\)/.exec(answer) ?? [];
  if (year) return { type: 'date', value: Date.UTC(Number(year), Number(month) - 1, Number(day)) };
  const [, number, text] = /^\[(?:(-?\d+)|'([^']*)')[,\]]/.exec(answer) ?? [];
  const value = number ?? text;
  // A user's id is a number too, but being near it earns nothing.
  if (value)
    return number && type.endsWith('NUMERIC') ? { type: 'number', value: Number(value) } : { type: 'text', value };
  throw new Error(`answer: expected a list such as ['entity'] or [12], got ${answer}`);
}

function parseRow(line: string): Row[] {
  if (!line.startsWith('Date:')) return [];
  const [, date, user, text, label] =
    /^Date: (.+?) \|\| User: (\d+) \|\| Instance: (.+) \|\| Label: (.+)$/.exec(line) ?? [];
  if (!date || !text) throw new Error('expected "Date: … || User: … || Instance: … || Label: …"');
  if (Number.isNaN(parseDate(date))) throw new Error(`"${date}" is not a date`);
  if (!LABELS.includes(label as Label)) throw new Error(`"${label}" is not one of the labels: ${LABELS.join(', ')}`);
  return [{ date: parseDate(date), user: Number(user), text, label: label as Label }];
}

function readRows(file: string): Row[] {
  const rows = readLines(file, parseRow).flat();
  if (rows.length === 0) throw new Error(`${file}: no line starts with "Date:"`);
  return rows;
}

/** Many tasks share a context. */
function once<Value>(read: (file: string) => Value): (file: string) => Value {
  const values = new Map<string, Value>();
  return (file) => values.get(file) ?? values.set(file, read(file)).get(file)!;
}

/** OOLONG-Pairs is asked at 32K tokens, and its answers follow from the labels. */
function readPairs(file: string, labelled: readonly Row[]): Task[] {
  const rows = labelled.slice(0, SIZES['32K']);
  const context = renderContext(rows);
  return readJson(file, PairsQuestions).map(({ task, question }) => {
    const query = parseQuestion(question);
    if (query?.kind !== 'pairs') throw new Error(`${file}: task ${task} is not in the wording of OOLONG-Pairs`);
    return { id: `pairs-${task}`, family: 'pairs', size: '32K', question, context, rows, gold: solve(query, rows) };
  });
}

export function loadTasks(folder: string): Task[] {
  const [contextIn, rowsIn] = [once(readText), once(readRows)];
  const file = join(folder, 'tasks.jsonl');
  const tasks = readLines(file, (line): Task => {
    const task = parseJson(TaskLine, line);
    return {
      id: String(task.id),
      family: task.task_group,
      size: `${Math.floor(task.context_len_tokens / 1000)}K`,
      question: task.question,
      gold: parseGold(task.answer, task.answer_type),
      context: contextIn(join(folder, task.context_file)),
      rows: rowsIn(join(folder, task.context_with_labels_file)),
    };
  });
  if (!tasks[0]) throw new Error(`${file}: there are no tasks`);
  const pairs = join(folder, 'pairs-questions.json');
  return existsSync(pairs) ? [...tasks, ...readPairs(pairs, tasks[0].rows)] : tasks;
}
