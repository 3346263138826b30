// Has an agent play one game with speculation at `balanced`, and the same game with it off. README.md has the flags.
import { Command, InvalidArgumentError } from 'commander';
import { draw, START } from './cave.js';
import { live, recorded, scripted } from './models.js';
import { play } from './play.js';

function milliseconds(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const command = new Command('game')
  .option('--base-url <url>', 'an OpenAI-compatible server, in place of the scripted model')
  .option('--model <name>', 'the model on that server')
  .option('--latency <ms>', 'how long each tool takes', milliseconds, 80)
  .parse();
const { baseUrl, model, latency: latencyMs } = command.opts();
if (Boolean(baseUrl) !== Boolean(model)) command.error('error: --base-url and --model must be given together');

/** A terminal shows one board, which moves. Anything else gets every board. */
function drawing(level) {
  const show = (cave) => {
    const text = `${level}, turn ${cave.turn}\n${draw(cave)}\n`;
    if (process.stdout.isTTY && cave !== START) process.stdout.moveCursor(0, -text.split('\n').length);
    console.log(text);
  };
  show(START);
  return show;
}

console.log(baseUrl ? `The model is ${model}.` : 'The model is scripted: this needs no key and no network.');
console.log(`Each tool takes a simulated ${latencyMs} ms. The second game replays the model's replies to the first.\n`);

const { record, replay } = recorded(baseUrl ? await live(baseUrl, model) : scripted);
const games = {};
for (const [speculation, replies] of Object.entries({ balanced: record, off: replay }))
  games[speculation] = await play(replies, { speculation, latencyMs, onMove: drawing(speculation) });

for (const [level, { seconds, outcome, moves, reads }] of Object.entries(games)) {
  console.log(`${level}: ${outcome} after ${seconds.toFixed(1)} s, by ${moves.join(' ') || 'no moves'}`);
  console.log(`  ${reads.all} looks and evaluations: ${reads.early} started early, and ${reads.stale} were stale`);
}
const { balanced, off } = games;
const same = balanced.moves.join() === off.moves.join();
console.log(
  same ? `The same moves, ${(off.seconds / balanced.seconds).toFixed(1)} times as soon.` : 'The moves differ.',
);
process.exitCode = same && balanced.reads.stale === 0 ? 0 : 1;
