// An agent loop on Chat Completions.
//   node examples/providers/main.js          a scripted model
//   node examples/providers/main.js MODEL    a real one, by OPENAI_API_KEY and OPENAI_BASE_URL
import { createRepl } from 'sptc';
import { decodeStream, runTurn, toolDefinitions } from 'sptc/providers';
import { scripted } from './scripted.js';
import tools from './tools.js';

const MAX_TURNS = 8;
const format = 'openai-chat';
const model = process.argv[2];
const completions = model ? new (await import('openai')).OpenAI().chat.completions : { create: scripted };

const started = performance.now();
const log = (text) => console.log(`${(performance.now() - started).toFixed(0).padStart(5)} ms  ${text}`);

const repl = await createRepl({ tools });
repl.on('call', ({ type, tool, args }) => {
  if (type === 'launched' || type === 'started') log(`${type} ${tool}(${JSON.stringify(args[0])})`);
});

const messages = [{ role: 'user', content: 'Check Oslo. Then note the warmest of Lima, Nairobi and Reykjavik.' }];
try {
  for (let count = 0; count < MAX_TURNS; count++) {
    const stream = await completions.create({ model, messages, stream: true, ...toolDefinitions(repl, { format }) });
    const turn = await runTurn(decodeStream(stream, { format }), repl, {
      onEvent: ({ type }) => type === 'finish' && log('the message ends'),
    });
    messages.push(...turn.messages);
    for (const { name, text } of turn.results) log(`${name} gave ${JSON.stringify(text)}`);
    if (turn.text) log(`the model says ${JSON.stringify(turn.text)}`);
    if (turn.results.length === 0) break;
  }
} finally {
  await repl.dispose();
}
