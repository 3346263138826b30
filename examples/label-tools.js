// A stand-in for a model, for cells/label.js and label.py. It labels questions by their wording, which is often wrong,
// after a delay that grows with the reply. To use a real model, replace `execute`.
import { setTimeout as sleep } from 'node:timers/promises';
import { tool } from 'sptc';

const FIRST_TOKEN_MS = 250;
const MS_PER_LABEL = 10;

const RULES = [
  ['abbreviation', /\b(stands? for|abbreviat|acronym)/i],
  ['numeric value', /\b(when|how (many|much|long|far|old|tall)|what (year|date|percent))/i],
  ['human being', /\b(who|whom|whose)\b/i],
  ['location', /\b(where|(what|which) (country|city|state|river))\b/i],
  ['description and abstract concept', /\b(why|how|what (is|are))\b/i],
];

const labelOf = (question) => RULES.find(([, pattern]) => pattern.test(question))?.[0] ?? 'entity';

export default {
  llm: tool({
    description: 'A simulated model. Labels each line of the prompt after the first.',
    effect: 'pure',
    concurrency: 16,
    async execute(prompt, { signal }) {
      const questions = prompt.split('\n').slice(1);
      await sleep(FIRST_TOKEN_MS + MS_PER_LABEL * questions.length, undefined, { signal });
      return questions.map(labelOf).join('\n');
    },
  }),
};
