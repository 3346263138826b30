// Simulated tools. See what they allow with: npx sptc audit --tools examples/providers/tools.js
import { setTimeout as sleep } from 'node:timers/promises';
import { tool } from 'sptc';

const strings = (...names) => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  required: names,
});
const notes = new Map();

export default {
  weather: tool({
    description: "A city's temperature now.",
    inputSchema: strings('city'),
    effect: 'read',
    resources: () => ['weather'],
    concurrency: 8,
    execute: ({ city }, { signal }) => sleep(600, { city, celsius: city.length * 3 }, { signal }),
  }),
  saveNote: tool({
    description: 'Saves a note under a title.',
    inputSchema: strings('title', 'text'),
    effect: 'write',
    resources: ({ title }) => [`notes/${title}`],
    execute: ({ title, text }) => void notes.set(title, text),
  }),
};
