// A simulated model, which streams the cell that it is given, or a sample.
import { setTimeout as sleep } from 'node:timers/promises';

const CHARS_PER_TOKEN = 4;
const TOKEN_MS = 15;

const SAMPLE = `const tickets = ['Login fails on Safari', 'Invoice total is wrong', 'Export takes an hour', 'Dark mode hides links'];
const summaries = [];
for (const ticket of tickets) summaries.push(await summarize(ticket));
console.log(summaries.length, 'tickets read');
await sendMail({ to: 'support@example.com', body: summaries.join(' ') });
console.log('Mail sent so far:', (await sentMail()).length);
`;

export async function* writeCell(given, signal) {
  const code = given.trim() ? given : SAMPLE;
  for (let at = 0; at < code.length && !signal.aborted; at += CHARS_PER_TOKEN) {
    yield code.slice(at, at + CHARS_PER_TOKEN);
    await sleep(TOKEN_MS);
  }
}
