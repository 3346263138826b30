// The scripted root's last cell in JavaScript: code that turns the labelled `rows` into the answer to one query.
import type { Clause, Filter, Query } from '../../tasks/query.js';
import { CODES, formatDate } from '../../tasks/task.js';

function test({ labels, users, month, from, to }: Filter): string {
  const day = (date: number): string => `new Date('${formatDate(date)} UTC')`;
  const conditions = [
    labels && `${JSON.stringify(labels.map((label) => CODES[label]))}.includes(row.label)`,
    users && `[${users.join(', ')}].includes(row.user)`,
    month !== undefined && `new Date(row.date + ' UTC').getUTCMonth() === ${month}`,
    from !== undefined && `new Date(row.date + ' UTC') >= ${day(from)}`,
    to !== undefined && `new Date(row.date + ' UTC') <= ${day(to)}`,
  ];
  return `(row) => ${conditions.filter(Boolean).join(' && ') || 'true'}`;
}

function usersWith(clauses: Clause[]): string {
  const holds = ({ filter, min, max }: Clause): string =>
    `own.filter(${test(filter)}).length ${min === max ? '===' : '>='} ${min}`;
  return `users((own) => ${clauses.map(holds).join(' && ')})`;
}

export function answerCell(query: Query): string {
  if (query.kind === 'pairs') {
    return `\
const byUser = {};
for (const row of rows) (byUser[row.user] ??= []).push(row);
const users = (test) => Object.keys(byUser).filter((user) => test(byUser[user]));
const first = ${usersWith(query.first)};
const second = ${query.second === query.first ? 'first' : usersWith(query.second)};
const pairs = new Set();
for (const a of first) for (const b of second) if (a !== b) pairs.add(\`(\${Math.min(a, b)}, \${Math.max(a, b)})\`);
final_answer([...pairs].join('\\n'));`;
  }
  const [a, b] = query.labels;
  const extreme = (which: string): string =>
    `\`Label: \${${JSON.stringify(query.labels)}[counts.indexOf(Math.${which}(...counts))]}\``;
  const answer = {
    count: '`Answer: ${counts[0]}`',
    compare: `\`Answer: ${a} is \${['less common than', 'same frequency as', 'more common than'][Math.sign(counts[0] - counts[1]) + 1]} ${b}\``,
    most: extreme('max'),
    least: extreme('min'),
  };
  return `\
const subset = rows.filter(${test(query.scope)});
const counts = ${JSON.stringify(query.labels.map((label) => CODES[label]))}.map((label) => subset.filter((row) => row.label === label).length);
final_answer(${answer[query.kind]});`;
}
