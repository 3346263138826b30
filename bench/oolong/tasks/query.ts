// What a question asks, as data. Generated and real questions share OOLONG's wording, so one reader serves both. A
// query gives the gold answer where a task has none, and tells the scripted root which code to write.
import { type Gold, type Label, LABELS, parseDate, type Row } from './task.js';

/** Rows that meet every condition given. `from` and `to` are inclusive, and `month` counts from 0. */
export interface Filter {
  labels?: Label[];
  users?: number[];
  month?: number;
  from?: number;
  to?: number;
}

/** Holds for a user who has from `min` to `max` rows that pass the filter. */
export interface Clause {
  filter: Filter;
  min: number;
  max: number;
}

export type Query =
  | { kind: 'most' | 'least' | 'count' | 'compare'; labels: Label[]; scope: Filter }
  | { kind: 'pairs'; first: Clause[]; second: Clause[] };

const LABEL = LABELS.join('|');
const KINDS = {
  most: /which of the labels is the most common\?(.*)/s,
  least: /which of the labels is the least common\?(.*)/s,
  count: /how many data points should be classified as label (.*?)\?/,
  compare: /is label ('[^']*' more common, less common, or the same frequency as label .*?)\?/,
};

const labelsIn = (text: string): Label[] => (text.match(new RegExp(LABEL, 'g')) ?? []) as Label[];

function parseScope(question: string): Filter | undefined {
  if (question.startsWith('In the above data')) return {};
  const [, users] = /instances that are associated with user IDs ([\d, ]+)\./.exec(question) ?? [];
  if (users) return { users: users.split(',').map(Number) };
  const [, month] = /instances that occur in (\w+) of any year/.exec(question) ?? [];
  if (month) return { month: new Date(parseDate(`${month} 1, 2000`)).getUTCMonth() };
  const [, from, to] = /instances that occur between (.+?) and (.+?), inclusive/.exec(question) ?? [];
  return from && to ? { from: parseDate(from), to: parseDate(to) } : undefined;
}

function parseClauses(text: string): Clause[] {
  const counts = new RegExp(
    `(?:(at least|exactly) )?(one|two)(?: instances?)? with (?:an? )?((?:${LABEL})(?: or (?:${LABEL}))?)`,
    'g',
  );
  const clauses: Clause[] = [...text.matchAll(counts)].map(([, bound, number, labels]) => {
    const min = number === 'one' ? 1 : 2;
    return { filter: { labels: labelsIn(labels!) }, min, max: bound === 'exactly' ? min : Infinity };
  });
  const [, label, side, date] =
    /all instances that are (.+) for both users must be (before|after) (.+)/.exec(text) ?? [];
  if (label && date) {
    const forbidden = side === 'before' ? { from: parseDate(date) } : { to: parseDate(date) };
    clauses.push({ filter: { labels: labelsIn(label), ...forbidden }, min: 0, max: 0 });
  }
  return clauses;
}

function parsePairs(condition: string): Query | undefined {
  const [first = [], second = first] = condition.split('the other user').map(parseClauses);
  return first.length > 0 && second.length > 0 ? { kind: 'pairs', first, second } : undefined;
}

/** Gives nothing for a question in any other wording. */
export function parseQuestion(question: string): Query | undefined {
  const [, condition] = /list all pairs of user IDs \(.*?\) ([^.]+)\./.exec(question) ?? [];
  if (condition) return parsePairs(condition);
  const scope = parseScope(question);
  for (const kind of Object.keys(KINDS) as (keyof typeof KINDS)[]) {
    const labels = labelsIn(KINDS[kind].exec(question)?.[1] ?? '');
    if (scope && labels.length > 0) return { kind, labels, scope };
  }
  return undefined;
}

function count(rows: readonly Row[], { labels, users, month, from = -Infinity, to = Infinity }: Filter): number {
  return rows.filter(
    ({ label, user, date }) =>
      (labels?.includes(label) ?? true) &&
      (users?.includes(user) ?? true) &&
      (month === undefined || month === new Date(date).getUTCMonth()) &&
      date >= from &&
      date <= to,
  ).length;
}

export const pairKey = (a: number, b: number): string => `(${Math.min(a, b)}, ${Math.max(a, b)})`;

export function solve(query: Query, rows: readonly Row[]): Gold {
  if (query.kind === 'pairs') {
    const byUser = new Map<number, Row[]>();
    for (const row of rows) byUser.set(row.user, [...(byUser.get(row.user) ?? []), row]);
    const meets = (own: Row[], { filter, min, max }: Clause): boolean =>
      count(own, filter) >= min && count(own, filter) <= max;
    const [first, second] = [query.first, query.second].map((clauses) =>
      [...byUser].filter(([, own]) => clauses.every((clause) => meets(own, clause))).map(([user]) => user),
    );
    const pairs = first!.flatMap((a) => second!.filter((b) => a !== b).map((b) => pairKey(a, b)));
    return { type: 'pairs', value: new Set(pairs) };
  }
  const counts = query.labels.map((label) => count(rows, { ...query.scope, labels: [label] }));
  const [a = 0, b = 0] = counts;
  if (query.kind === 'count') return { type: 'number', value: a };
  if (query.kind === 'compare') {
    return { type: 'text', value: a > b ? 'more common than' : a < b ? 'less common than' : 'same frequency as' };
  }
  const extreme = query.kind === 'most' ? Math.max(...counts) : Math.min(...counts);
  return { type: 'text', value: query.labels[counts.indexOf(extreme)]! };
}
