// The game as tools. Each is slow, as a simulator or a remote environment would be.
import { setTimeout as sleep } from 'node:timers/promises';
import { tool } from 'sptc';
import { after, draw, MOVES, outcomeOf, scoreOf, START } from './cave.js';

const MOVE = { enum: MOVES };
const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });

export function createGame(latencyMs, onMove) {
  const game = { cave: START, moves: [] };
  // A read sees the cave as it starts and a move lands as it ends, so a read that ran too early would show an old turn.
  const answer = (value, { signal }) => sleep(latencyMs, { turn: game.cave.turn, ...value }, { signal });

  const tools = {
    look: tool({
      description: 'The board, and whether the game is still being played.',
      outputSchema: object({
        turn: { type: 'integer' },
        board: { type: 'string' },
        outcome: { enum: ['playing', 'won', 'lost', 'out of time'] },
      }),
      effect: 'read',
      execute: (_input, call) => answer({ board: draw(game.cave), outcome: outcomeOf(game.cave) }, call),
    }),
    evaluate: tool({
      description: 'Scores the position that these moves would lead to, without making them. Higher is better.',
      inputSchema: object({ moves: { type: 'array', items: MOVE } }),
      outputSchema: object({ turn: { type: 'integer' }, score: { type: 'number' } }),
      effect: 'read',
      execute: ({ moves }, call) => answer({ score: scoreOf(moves.reduce(after, game.cave)) }, call),
    }),
    // A write, as a tool is by default. So it never runs early, and the reads that follow it wait for it.
    move: tool({
      description: 'Makes one move.',
      inputSchema: object({ direction: MOVE }),
      async execute({ direction }, { signal }) {
        await sleep(latencyMs, undefined, { signal });
        if (outcomeOf(game.cave) !== 'playing') throw new Error('The game is over.');
        game.cave = after(game.cave, direction);
        game.moves.push(direction);
        onMove(game.cave);
      },
    }),
  };
  return { game, tools };
}
