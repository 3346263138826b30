// OOLONG's trec_coarse tasks. A context lists general-knowledge questions, each with a date and a user. Each has one
// of six labels, which the context does not show, and a task asks for a statistic of those labels.

/** Each label's short name in the TREC corpus. */
export const CODES = {
  abbreviation: 'ABBR',
  'description and abstract concept': 'DESC',
  entity: 'ENTY',
  'human being': 'HUM',
  location: 'LOC',
  'numeric value': 'NUM',
} as const;

export type Label = keyof typeof CODES;
export const LABELS = Object.keys(CODES) as Label[];

/** The lines in a context of each size. */
export const SIZES = { '32K': 787, '131K': 3182 } as const;
export type Size = keyof typeof SIZES;

export interface Row {
  /** Midnight UTC, in milliseconds. */
  date: number;
  user: number;
  text: string;
  label: Label;
}

export type Gold =
  | { type: 'text'; value: string }
  | { type: 'number' | 'date'; value: number }
  | { type: 'pairs'; value: ReadonlySet<string> };

export interface Task {
  id: string;
  /** `counting`, `user`, `timeline` or `pairs`. */
  family: string;
  /** The context's length in tokens, as in `32K`. */
  size: string;
  question: string;
  /** What the agent sees. */
  context: string;
  /** The context's lines with their labels, which only the simulated sub-model sees. */
  rows: readonly Row[];
  gold: Gold;
}

const dateFormat = new Intl.DateTimeFormat('en-US', {
  month: 'short',
  day: '2-digit',
  year: 'numeric',
  timeZone: 'UTC',
});

export const formatDate = (date: number): string => dateFormat.format(date);

/** Reads `Jul 28, 2024`, `07/28/2024` or `2024-07-28`. Anything else gives NaN. */
export const parseDate = (text: string): number => Date.parse(`${text} UTC`);

export function renderContext(rows: readonly Row[]): string {
  const head = `Below are ${rows.length} questions, one per line. The answer to each is of one kind: ${LABELS.join(', ')}.`;
  const lines = rows.map(({ date, user, text }) => `Date: ${formatDate(date)} || User: ${user} || Instance: ${text}`);
  return `${head}\n\n${lines.join('\n')}\n`;
}
