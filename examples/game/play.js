// The agent: a loop that runs the Python cells in a model's replies until the game is over.
import { createRepl } from 'sptc';
import { decodeStream, runTurn } from 'sptc/providers';
import { outcomeOf } from './cave.js';
import { createGame } from './tools.js';

const MAX_REPLIES = 20;
const TASK = `You are @ in a cave. Collect every gem (*), and do not let the bat (B) catch you. Rock (#) blocks your way.
Play by writing Python in fenced blocks. Search a few moves ahead with evaluate, and then move.`;

export async function play(model, { speculation, latencyMs, onMove = () => {} }) {
  const { game, tools } = createGame(latencyMs, onMove);
  const repl = await createRepl({ language: 'python', tools, speculation });
  const reads = { all: 0, early: 0, stale: 0 };
  repl.on('call', ({ type, tool, result }) => {
    if (tool === 'move' || !result || (type !== 'claimed' && type !== 'ran')) return;
    reads.all++;
    if (type === 'claimed') reads.early++;
    if (result.turn !== game.cave.turn) reads.stale++;
  });

  const messages = [
    { role: 'system', content: repl.describe() },
    { role: 'user', content: TASK },
  ];
  const start = performance.now();
  try {
    for (let count = 0; count < MAX_REPLIES && outcomeOf(game.cave) === 'playing'; count++) {
      const turn = await runTurn(decodeStream(model(messages), { format: 'openai-chat' }), repl, { fences: true });
      messages.push(...turn.messages);
      if (turn.results.length === 0) break;
    }
    return { moves: game.moves, outcome: outcomeOf(game.cave), reads, seconds: (performance.now() - start) / 1000 };
  } finally {
    await repl.dispose();
  }
}
