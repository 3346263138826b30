// The scripted root's last cell in Python: code that turns the labelled `rows` into the answer to one query.
import type { Clause, Filter, Query } from '../../tasks/query.js';
import { CODES, formatDate } from '../../tasks/task.js';

const DAY = `\
from datetime import datetime
day = lambda text: datetime.strptime(text, "%b %d, %Y")`;

function test({ labels, users, month, from, to }: Filter): string {
  const conditions = [
    labels && `row["label"] in ${JSON.stringify(labels.map((label) => CODES[label]))}`,
    users && `row["user"] in [${users.join(', ')}]`,
    month !== undefined && `day(row["date"]).month == ${month + 1}`,
    from !== undefined && `day(row["date"]) >= day("${formatDate(from)}")`,
    to !== undefined && `day(row["date"]) <= day("${formatDate(to)}")`,
  ];
  return conditions.filter(Boolean).join(' and ') || 'True';
}

function usersWith(clauses: Clause[]): string {
  const holds = ({ filter, min, max }: Clause): string =>
    `sum(${test(filter)} for row in own) ${min === max ? '==' : '>='} ${min}`;
  return `[user for user, own in by_user.items() if ${clauses.map(holds).join(' and ')}]`;
}

function answerCode(query: Query): string {
  if (query.kind === 'pairs') {
    return `\
by_user = {}
for row in rows:
    by_user.setdefault(row["user"], []).append(row)
first = ${usersWith(query.first)}
second = ${query.second === query.first ? 'first' : usersWith(query.second)}
pairs = {(min(a, b), max(a, b)) for a in first for b in second if a != b}
final_answer("\\n".join(map(str, sorted(pairs))))`;
  }
  const [a, b] = query.labels;
  const extreme = (which: string): string =>
    `"Label: " + ${JSON.stringify(query.labels)}[counts.index(${which}(counts))]`;
  const answer = {
    count: 'f"Answer: {counts[0]}"',
    compare: `"Answer: ${a} is " + ["less common than", "same frequency as", "more common than"][(counts[0] >= counts[1]) + (counts[0] > counts[1])] + " ${b}"`,
    most: extreme('max'),
    least: extreme('min'),
  };
  return `\
subset = [row for row in rows if ${test(query.scope)}]
counts = [sum(row["label"] == label for row in subset) for label in ${JSON.stringify(query.labels.map((label) => CODES[label]))}]
final_answer(${answer[query.kind]})`;
}

export function answerCell(query: Query): string {
  const code = answerCode(query);
  return code.includes('day(') ? `${DAY}\n${code}` : code;
}
