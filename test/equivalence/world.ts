// The tools of a generated case. What one returns, and whether it fails, depends only on its input and on the files.
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';

export const VARIABLES = { topic: 'tides', words: ['one', 'two', 'three'] };

export interface Behaviour {
  effect?: 'pure' | 'read';
  /** It is declared as a write, and its `effectOf` gives the effect. */
  varies?: boolean;
  resources?(input): string[];
  deterministic?: boolean;
  blocking?: boolean;
  concurrency?: number;
  stamp?(input): unknown;
  /** A real call's approval takes time, and just before it comes the world changes without a report. */
  approval?: { slow?: boolean; meanwhile(input): void };
  /** The tool runs a cell in another REPL. `act` then gets the input and that cell's result. */
  runs?: { in: 'child' | 'neighbour' | 'newcomer'; cell(input): string };
  act(...args): unknown;
}

const digest = (text: string) => createHash('sha1').update(text).digest('hex').slice(0, 4);

const CAUGHT = '.catch((error) => error.message)';

/** The cells of other REPLs. Each shows whatever a call of its own gave or threw, or else fails with it. */
const CELLS = {
  pure: [
    `await ask(input)${CAUGHT}`,
    'for (const more of ["x", "y"]) console.log(await narrow(input + more));\nawait ask(input)',
    `await Promise.all([ask(input)${CAUGHT}, narrow(input)${CAUGHT}])`,
  ],
  read: [`await ask(await load(input))${CAUGHT}`, `console.log(await ask(input)${CAUGHT});\nawait load(input)`],
  write: [
    'await save(input)',
    'console.log(await load(input.path));\nawait save(input);\nawait load(input.path)',
    `await save({ ...input, text: await ask(input.text)${CAUGHT} });\nawait save(input);\nawait ask("after")`,
  ],
};

function cellFor(effect: keyof typeof CELLS) {
  return (input: unknown) => {
    const text = `${JSON.stringify(input)}`;
    return `const input = ${text};\n${CELLS[effect][parseInt(digest(text), 16) % CELLS[effect].length]}`;
  };
}

const report = (_input, { output, value, error }) => `${output.trimEnd()} ${value} ${error?.message}`;

/** Gives up on some inputs, after its child has written. */
function reportOrGiveUp(input, result) {
  if (digest(input.path + input.text) < '6') throw new RangeError('the parent gave up');
  return report(input, result);
}

export type World = ReturnType<typeof createWorld>;

/** `failing` is how many inputs in 16 a tool refuses. */
export function createWorld(failing: number) {
  const files = new Map([
    ['dir/0', 'zero'],
    ['top', 'top'],
  ]);
  /** Only tools with a stamp read these, so they may change with no report. */
  const notes = new Map<string, { text: string; version: number }>();
  let samples = 0;

  const change = (path: string, text: string) => {
    if (path.startsWith('note/')) notes.set(path, { text, version: (notes.get(path)?.version ?? 0) + 1 });
    else files.set(path, text);
  };
  const edit = ({ path, text }) => change(path, digest(`edit ${text}`));
  const load = (path) => files.get(path) ?? 'missing';
  const peek = (path) => notes.get(path)?.text ?? 'blank';
  const stamp = (path) => notes.get(path)?.version ?? 0;
  const ownPath = ({ path }) => [path];
  const elsewhere = () => ['elsewhere'];

  // The message leaves the input out, so it does not matter which call of a Promise.all fails first.
  const answer = (tool: string, input: string) => {
    const hash = digest(tool + input);
    if (parseInt(hash[3], 16) < failing) throw new RangeError(`${tool} refused`);
    return hash;
  };
  const record = (name: string) => ({ name, size: parseInt(name, 16) % 4, items: [name.slice(0, 2), name.slice(2)] });
  const tools: Record<string, Behaviour> = {
    ask: { effect: 'pure', act: (text) => answer('ask', text) },
    askNow: { effect: 'pure', blocking: true, act: (text) => answer('askNow', text) },
    askLater: { effect: 'pure', blocking: false, act: (text) => answer('askLater', text) },
    narrow: { effect: 'pure', concurrency: 1, act: (text) => answer('narrow', text) },
    judge: { effect: 'pure', act: (text) => answer('judge', text) < '8' },
    find: { effect: 'pure', act: (text) => record(answer('find', text)) },
    lookUp: { effect: 'pure', deterministic: true, act: (text) => record(answer('lookUp', text)) },
    sample: { effect: 'pure', act: () => ++samples },
    show: { effect: 'pure', act: (...args) => digest(inspect(args)) },
    load: { effect: 'read', varies: true, resources: (path) => [path], act: load },
    paths: {
      effect: 'read',
      resources: (folder) => (folder ? [folder] : ['dir/', 'top']),
      act: (folder) => [...files.keys()].filter((path) => path.startsWith(folder)),
    },
    save: { varies: true, resources: ownPath, act: ({ path, text }) => void files.set(path, answer('save', text)) },
    clearFolder: { resources: () => ['dir/'], act: () => ['dir/0', 'dir/1'].forEach((path) => files.delete(path)) },
    shout: { act: () => files.forEach((text, path) => files.set(path, digest(text))) },

    handOver: { resources: elsewhere, runs: { in: 'neighbour', cell: cellFor('write') }, act: report },
    handOverToNew: { resources: elsewhere, runs: { in: 'newcomer', cell: cellFor('write') }, act: report },

    peek: { effect: 'read', resources: (path) => [path], stamp, act: peek },
    scribble: { resources: elsewhere, act: edit },

    consult: { effect: 'pure', concurrency: 2, runs: { in: 'child', cell: cellFor('pure') }, act: report },
    survey: { effect: 'read', resources: (path) => [path], runs: { in: 'child', cell: cellFor('read') }, act: report },
    // It may be launched early, and its child's writes then wait for the claim.
    delegate: {
      effect: 'read',
      resources: ownPath,
      runs: { in: 'child', cell: cellFor('write') },
      act: reportOrGiveUp,
    },
    commission: { runs: { in: 'child', cell: cellFor('write') }, act: reportOrGiveUp },

    sign: { resources: elsewhere, approval: { meanwhile: edit }, act: () => 'signed' },
    peekIfAllowed: {
      effect: 'read',
      resources: ownPath,
      stamp: ({ path }) => stamp(path),
      approval: { meanwhile: edit },
      act: ({ path }) => peek(path),
    },
    confirm: { resources: elsewhere, approval: { slow: true, meanwhile: edit }, act: () => 'confirmed' },
    loadIfAllowed: {
      effect: 'read',
      resources: ownPath,
      approval: { slow: true, meanwhile: edit },
      act: ({ path }) => load(path),
    },
  };
  return { tools, change };
}
