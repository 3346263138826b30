// The game. You (@) collect the gems (*) in a cave. After every second move of yours, a bat (B) flies one square toward
// you, over any rock (#). If it catches you, the game is lost.
const MAP = [
  '#########', //
  '#@ *#  B#',
  '# #   # #',
  '#* * *  #',
  '#########',
];
const STEPS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };
const MAX_TURNS = 20;

export const MOVES = Object.keys(STEPS);

const squaresOf = (sign) => MAP.flatMap((row, y) => [...row].flatMap((each, x) => (each === sign ? [[x, y]] : [])));
const distance = ([ax, ay], [bx, by]) => Math.abs(ax - bx) + Math.abs(ay - by);

export const START = { turn: 0, you: squaresOf('@')[0], bat: squaresOf('B')[0], gems: squaresOf('*') };

export function outcomeOf({ turn, you, bat, gems }) {
  if (distance(you, bat) === 0) return 'lost';
  return gems.length === 0 ? 'won' : turn < MAX_TURNS ? 'playing' : 'out of time';
}

function fly([x, y], [toX, toY]) {
  return Math.abs(toX - x) >= Math.abs(toY - y) ? [x + Math.sign(toX - x), y] : [x, y + Math.sign(toY - y)];
}

/** The cave after a move. A move into rock only uses up the turn. */
export function after(cave, move) {
  if (outcomeOf(cave) !== 'playing') return cave;
  const [x, y] = cave.you.map((place, axis) => place + STEPS[move][axis]);
  const you = MAP[y][x] === '#' ? cave.you : [x, y];
  const turn = cave.turn + 1;
  const gems = cave.gems.filter((gem) => distance(gem, you) > 0);
  return { turn, you, gems, bat: turn % 2 === 0 ? fly(cave.bat, you) : cave.bat };
}

/** How good a position is: fewer gems are better, and then a shorter way to the next, and then fewer turns. */
export function scoreOf(cave) {
  if (outcomeOf(cave) === 'lost') return -1000;
  const nearest = Math.min(...cave.gems.map((gem) => distance(gem, cave.you)), cave.gems.length * 100);
  return -100 * cave.gems.length - 3 * nearest - cave.turn;
}

export function draw({ you, bat, gems }) {
  const rows = MAP.map((row) => [...row.replace(/[^#]/g, ' ')]);
  for (const [sign, squares] of Object.entries({ '*': gems, '@': [you], B: [bat] }))
    for (const [x, y] of squares) rows[y][x] = sign;
  return rows.map((row) => row.join(' ')).join('\n');
}
