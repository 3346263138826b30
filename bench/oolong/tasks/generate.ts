// Tasks in OOLONG's shape, made from a seed. The lines come from templates, so they are easier to label than TREC's.
import { type Random, seeded } from '../random.js';
import { parseQuestion, solve } from './query.js';
import { formatDate, type Label, LABELS, renderContext, type Row, type Size, SIZES, type Task } from './task.js';

const TEMPLATES: Record<Label, string[]> = {
  abbreviation: ['What is the acronym for the # ?', 'How is the name of the # abbreviated ?'],
  'description and abstract concept': ['Why was the # closed ?', 'What is the purpose of the # ?'],
  entity: ['Which animal is the mascot of the # ?', 'What color is the flag of the # ?'],
  'human being': ['Who founded the # ?', 'Which architect designed the # ?'],
  location: ['In which city is the # ?', 'Where did the # first open ?'],
  'numeric value': ['How many people work at the # ?', 'In what year did the # open ?'],
};
const SUBJECT_WORDS = [
  ['Royal', 'National', 'Northern', 'Imperial', 'Coastal', 'Free', 'United', 'Old', 'Alpine', 'Central'],
  ['Maritime', 'Botanical', 'Railway', 'Textile', 'Chess', 'Mining', 'Postal', 'Opera', 'Weather', 'Glass'],
  ['Museum', 'Society', 'Institute', 'Academy', 'Library', 'Union', 'Archive', 'Exchange'],
];
const DAY_MS = 86_400_000;
const FIRST_DATE = Date.UTC(2022, 0, 1);
const DAYS = 1277;

export function generateRows(lines: number, random: Random): Row[] {
  const labels = LABELS.flatMap((label) => Array<Label>(random.pick([2, 3, 4, 5])).fill(label));
  const users = Array.from({ length: Math.ceil(lines / 2) }, () => 10_000 + Math.floor(random.fraction() * 90_000));
  // As in OOLONG, a few users write most of the lines.
  const regulars = users.slice(0, Math.ceil(users.length / 8));
  return Array.from({ length: lines }, () => {
    const label = random.pick(labels);
    return {
      date: FIRST_DATE + Math.floor(random.fraction() * DAYS) * DAY_MS,
      user: random.pick(random.fraction() < 0.7 ? regulars : users),
      text: random.pick(TEMPLATES[label]).replace('#', SUBJECT_WORDS.map(random.pick).join(' ')),
      label,
    };
  });
}

function generateQuestions(rows: readonly Row[], random: Random): Record<string, string[]> {
  const a = random.pick(LABELS);
  const b = random.pick(LABELS.filter((label) => label !== a));
  const extreme = (which: string): string =>
    `which of the labels is the ${which} common? Give your final answer in the form 'Label: answer' where answer is one of the labels: ${LABELS.join(', ')}.`;
  const count = `how many data points should be classified as label '${a}'? Give your final answer in the form 'Answer: number'.`;
  const compare = `is label '${a}' more common, less common, or the same frequency as label '${b}'? Give your final answer in the form 'Answer: ${a} is [X] ${b}', where [X] is 'more common than', 'less common than', or 'same frequency as'.`;
  const among = (subset: string, question: string): string =>
    `For the following question, only consider the subset of instances that ${subset}. Among them, ${question}`;
  const pairs = (condition: string): string =>
    `In the above data, list all pairs of user IDs (no duplicate pairs, list lower ID first) ${condition}. Write each pair as (user_id_1, user_id_2), one per line.`;

  const users = `are associated with user IDs ${[...new Set([1, 2, 3].map(() => random.pick(rows).user))].join(', ')}`;
  const { date } = random.pick(rows);
  const month = new Date(date).toLocaleString('en-US', { month: 'long', timeZone: 'UTC' });
  return {
    counting: [extreme(random.pick(['most', 'least'])), count].map((question) => `In the above data, ${question}`),
    user: [among(users, count), among(users, compare)],
    timeline: [
      among(`occur in ${month} of any year`, compare),
      among(`occur between ${formatDate(date - 180 * DAY_MS)} and ${formatDate(date)}, inclusive`, count),
    ],
    pairs: [
      pairs(
        `where both users have at least two instances with ${a}, and all instances that are ${a} for both users must be after Mar 15, 2023`,
      ),
      pairs(
        `such that one user has at least two instances with ${a}, and the other user has exactly two instances with ${b}`,
      ),
    ],
  };
}

/** Sixteen tasks: two of each family at each size. The families take turns, so any four in a row cover them all. */
export function generateTasks(seed: number): Task[] {
  return (Object.keys(SIZES) as Size[]).flatMap((size) => {
    const random = seeded(seed, size);
    const rows = generateRows(SIZES[size], random);
    const context = renderContext(rows);
    const families = Object.entries(generateQuestions(rows, random));
    return [0, 1].flatMap((index) =>
      families.map(([family, questions]) => {
        const question = questions[index]!;
        const gold = solve(parseQuestion(question)!, rows);
        return { id: `seed${seed}-${size}-${family}-${index + 1}`, family, size, question, context, rows, gold };
      }),
    );
  });
}
