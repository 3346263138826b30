// The REPL as one tool of the Vercel AI SDK's streamText. The model is scripted, and the weather is made up.
//   node examples/ai-sdk.js
import { setTimeout as sleep } from 'node:timers/promises';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { stepCountIs, streamText, tool } from 'ai';
import { createCodeMode } from 'sptc/ai-sdk';
import { z } from 'zod';
import { startScriptedModel, toolResults } from '../test/support/scripted-model.js';

const cell = `const degrees = {};
for (const city of ['Oslo', 'Lisbon', 'Cairo']) {
  degrees[city] = await weather({ city });
}
const [warmest] = Object.keys(degrees).sort((a, b) => degrees[b] - degrees[a]);
\`The warmest is \${warmest}, at \${degrees[warmest]} degrees.\``;

const server = await startScriptedModel(
  (request) => (toolResults(request).length === 0 ? [{ tool: 'repl', input: { code: cell } }] : toolResults(request)),
  { tokenMs: 20 },
);
const model = createOpenAICompatible({ name: 'scripted', baseURL: server.baseURL })('scripted');

const weather = tool({
  description: "A city's temperature, in degrees Celsius.",
  inputSchema: z.object({ city: z.string() }),
  execute: ({ city }, { abortSignal }) => sleep(500, { Oslo: 4, Lisbon: 17, Cairo: 26 }[city], { signal: abortSignal }),
});

const code = await createCodeMode({ tools: { weather }, effects: { weather: 'read' } });
code.repl.on('call', ({ type, tool, args }) => {
  if (type === 'launched') console.log(`started early: ${tool}(${JSON.stringify(args[0])})`);
});

const result = streamText(code.settings({ model, prompt: 'Which city is warmest?', stopWhen: stepCountIs(3) }));
for await (const part of result.fullStream) {
  if (part.type === 'tool-call') console.log('the scripted model finished its cell');
}
console.log(await result.text);

await code.dispose();
server.close();
