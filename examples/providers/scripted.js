// A scripted stand-in for `client.chat.completions.create`, so that the example runs with no model.
import { setTimeout as sleep } from 'node:timers/promises';

const CODE = `const reports = [];
for (const city of ['Lima', 'Nairobi', 'Reykjavik']) reports.push(await weather({ city }));
const warmest = reports.reduce((a, b) => (a.celsius > b.celsius ? a : b));
await saveNote({ title: 'warmest', text: warmest.city });
warmest`;

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

export async function* scripted({ messages }) {
  if (messages.length > 1) return yield chunk({ content: `I saved the warmest: ${messages.at(-1).content}` }, 'stop');
  const calls = Object.entries({ weather: { city: 'Oslo' }, repl: { code: CODE } });
  for (const [index, [name, input]] of calls.entries()) {
    yield chunk({ tool_calls: [{ index, id: `call_${index}`, function: { name } }] });
    for (const piece of JSON.stringify(input).match(/.{1,4}/g)) {
      await sleep(20);
      yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
  }
  yield chunk({}, 'tool_calls');
}
