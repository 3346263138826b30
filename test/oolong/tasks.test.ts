import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { generateTasks } from '../../bench/oolong/tasks/generate.js';
import { loadTasks } from '../../bench/oolong/tasks/load.js';
import { parseQuestion, solve } from '../../bench/oolong/tasks/query.js';
import { score } from '../../bench/oolong/tasks/score.js';
import { SIZES } from '../../bench/oolong/tasks/task.js';

const text = (value) => ({ type: 'text', value });
const pairs = (...list) => ({ type: 'pairs', value: new Set(list) });

test.each([
  ['Note: I counted. Label: **[entity]**', text('entity'), 1],
  ['Label: Entity', text('entity'), 0],
  ['entity', text('entity'), 1],
  ['After much thought I choose entity', text('entity'), 1],
  ['Answer: entity is more common than location', text('more common than'), 1],
  ['Answer: entity is less common than location', text('more common than'), 0],
  ['Answer: 12', { type: 'number', value: 12 }, 1],
  ['Answer: 10', { type: 'number', value: 12 }, 0.5625],
  ['Answer: 12.5', { type: 'number', value: 12 }, 0],
  ['Answer:', { type: 'number', value: 0 }, 0],
  ['Date: 07/28/2024', { type: 'date', value: Date.UTC(2024, 6, 28) }, 1],
  ['(2,1)\n(1, 2)\n(3, 4)', pairs('(1, 2)', '(1, 3)', '(2, 3)'), 0.4],
  ['There are none.', pairs(), 1],
])('scores %j', (answer, gold, expected) => expect(score(answer, gold)).toBe(expected));

describe('generated tasks', () => {
  const tasks = generateTasks(1);

  test('cover every family at both sizes, and hide the labels', () => {
    expect(new Set(tasks.map(({ family, size }) => `${family} ${size}`)).size).toBe(8);
    for (const { context, size, rows } of tasks) {
      expect(context.match(/^Date: \w{3} \d\d, \d{4} \|\| User: \d+ \|\| Instance: [^|]+?$/gm)).toHaveLength(
        SIZES[size],
      );
      expect(new Set(rows.map(({ text }) => text)).size).toBeLessThan(rows.length);
    }
  });

  test('depend on the seed alone', () => {
    expect(generateTasks(1)[3]).toEqual(tasks[3]);
    expect(generateTasks(2)[3].context).not.toBe(tasks[3].context);
  });
});

describe('real tasks', () => {
  const LABELLED = `A heading

Date: Jan 05, 2023 || User: 1 || Instance: Where is Lima ? || Label: location
Date: Mar 01, 2023 || User: 2 || Instance: Where is Oslo ? || Label: location
Date: Mar 09, 2024 || User: 2 || Instance: Who is she ? || Label: human being
Date: Apr 02, 2024 || User: 3 || Instance: Where is Bern ? || Label: location
`;
  const line = (fields = {}) =>
    JSON.stringify({
      id: 7,
      task_group: 'counting',
      context_len_tokens: 131072,
      question: 'How many?',
      answer: '[3]',
      answer_type: 'ANSWER_TYPE.NUMERIC',
      context_file: 'plain.txt',
      context_with_labels_file: 'labelled.txt',
      ...fields,
    });

  function load(changes = {}, save = (content: string) => content) {
    const folder = mkdtempSync(join(tmpdir(), 'sptc-oolong-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const files = {
      'tasks.jsonl': `${line()}\n`,
      'plain.txt': LABELLED.replace(/ \|\| Label.*/g, ''),
      'labelled.txt': LABELLED,
      ...changes,
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), save(content));
    return loadTasks(folder);
  }

  test('load, with or without a byte order mark and CRLF', () => {
    expect(load()).toMatchObject([{ id: '7', family: 'counting', size: '131K', gold: { type: 'number', value: 3 } }]);
    expect(load({}, (content) => `\ufeff${content.replaceAll('\n', '\r\n')}`)).toEqual(load());
  });

  test.each([
    ["['entity', 'location']", 'LABEL', text('entity')],
    ['[46526]', 'USER', text('46526')],
    ['[datetime.date(2023, 1, 5)]', 'DATE', { type: 'date', value: Date.UTC(2023, 0, 5) }],
  ])('have answers such as %s', (answer, type, gold) => {
    expect(load({ 'tasks.jsonl': line({ answer, answer_type: `ANSWER_TYPE.${type}` }) })[0].gold).toEqual(gold);
  });

  test.each([
    ['are associated with user IDs 2, 3', 2],
    ['occur in March of any year', 1],
    ['occur between Jan 05, 2023 and Mar 01, 2023, inclusive', 2],
  ])('may be about instances that %s', (subset, value) => {
    const question = `Only consider the subset of instances that ${subset}. Of these, how many data points should be classified as label 'location'?`;
    expect(solve(parseQuestion(question), load()[0].rows)).toEqual({ type: 'number', value });
  });

  test.each([
    ['where both users have at least one instance with an entity or location', pairs('(1, 2)', '(1, 3)', '(2, 3)')],
    [
      'where both users have at least one instance with a location, and all instances that are a location for both users must be after January 5, 2023',
      pairs('(2, 3)'),
    ],
    [
      'where both users have at least one instance with a location, and all instances that are a location for both users must be before April 2, 2024',
      pairs('(1, 2)'),
    ],
    [
      'such that one user has at least one instance with location and one with human being, and the other user has exactly one instance with location',
      pairs('(1, 2)', '(2, 3)'),
    ],
  ])('include pairs %s', (condition, gold) => {
    const question = `In the above data, list all pairs of user IDs (lower ID first) ${condition}. Be exact.`;
    expect(load({ 'pairs-questions.json': JSON.stringify([{ task: 1, question }]) })[1]).toMatchObject({
      id: 'pairs-1',
      gold,
    });
  });

  test.each([
    [{ 'tasks.jsonl': `${line()}\n\n{"id":` }, /tasks\.jsonl:3: .*JSON/],
    [{ 'tasks.jsonl': line({ question: 5 }) }, /tasks\.jsonl:1: question: .*expected string/],
    [{ 'tasks.jsonl': line({ answer: 'three' }) }, /tasks\.jsonl:1: answer: expected a list/],
    [{ 'tasks.jsonl': line({ context_file: 'absent.txt' }) }, /tasks\.jsonl:1: Cannot read .*absent\.txt/],
    [{ 'tasks.jsonl': '' }, /tasks\.jsonl: there are no tasks/],
    [
      { 'labelled.txt': LABELLED.replace('human being', 'person') },
      /labelled\.txt:5: "person" is not one of the labels/,
    ],
    [{ 'labelled.txt': LABELLED.replace('Jan 05', 'Jan 55') }, /labelled\.txt:3: .* is not a date/],
    [{ 'labelled.txt': LABELLED.replace('User: 3', '') }, /labelled\.txt:6: expected "Date:/],
    [{ 'pairs-questions.json': '[\n{"task": 1,\n"question" "x"}]' }, /pairs-questions\.json:3: /],
    [{ 'pairs-questions.json': '[{"task": 4, "question": "Why?"}]' }, /pairs-questions\.json: task 4 is not/],
  ])('name the place and cause of a fault %#', (files, message) => expect(() => load(files)).toThrow(message));
});
