// The recursive agent on any OpenAI-compatible server:
//   node examples/agent.js http://localhost:8000/v1 MODEL
import OpenAI from 'openai';
import { ask } from 'sptc/agent';

const [baseURL, model] = process.argv.slice(2);
if (!model) {
  console.error('Usage: node examples/agent.js BASE_URL MODEL');
  process.exit(1);
}

const reviews = [
  'The battery died after two days.',
  'Light, quiet, and it came a day early.',
  'I was charged twice and nobody answers my mail.',
  'Does what it says.',
];

const { answer, stats } = await ask('Which reviews are complaints, and about what?', {
  client: new OpenAI({ baseURL, apiKey: process.env.OPENAI_API_KEY ?? 'none' }),
  model,
  context: reviews,
  onEvent: (event) => event.type === 'text' && process.stderr.write(event.text),
});
console.log(answer, stats);
