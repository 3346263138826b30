// Talks to a Python shadow's process as the host would, with no real REPL, tools or clock in between.
import { afterAll } from 'vitest';
import { toFailure } from '../../sandbox/process/failure.js';
import { pack, unpack } from '../../sandbox/process/pack.js';
import { python } from '../../dist/src/languages/python/index.js';
import { openChannel } from '../../dist/src/repl/sandbox/channel.js';

const shape = (name, blocking, write) => ({ name, blocking, write, deterministic: false });
const CONFIG = {
  tools: [shape('f', true, false), shape('g', false, false), shape('save', true, true)],
  limits: { memoryMb: 256, argumentBytes: 2 ** 20 },
};

function spell({ tool, args = [], guess }) {
  const input = args.map((part) => (typeof part === 'object' ? JSON.stringify(part) : part)).join();
  return `${tool === 'save' ? 'save:' : ''}${input}${guess ? '?' : ''}`;
}

/** Starts one interpreter for a test file. Each call of what this returns starts a new cell in it, on an empty state. */
export function useShadow() {
  let answer;
  let config = CONFIG;
  let lastCell = 0;
  let definitions;
  const receive = (message) => {
    for (const { number, tool, args, unknownFields } of message.definitions ?? [])
      definitions.set(number, { number, tool, args: args && unpack(args), unknownFields });
    if (message.type === 'lost' || message.final) answer(message);
  };
  const channel = openChannel({ main: python.main('shadow'), dedicated: true }, { receive, died: () => {} });
  channel.setBusy(true);
  afterAll(() => channel.close());

  return function openCell({ level = 'balanced', maxAhead = 50, variables = [] } = {}) {
    const id = ++lastCell;
    let length = 0;
    let fresh = variables.map((name) => [name, 'global']);
    let wants = [];
    definitions = new Map();

    /** `results` are those of `f` and `g`, by input. `calls` has each want's arguments, and `?` after a guess. */
    return async function pass({ text = '', ended = false, results = {}, outcomes = [], readings = [] } = {}) {
      const named = Object.entries(results).flatMap(([input, value]) =>
        ['f', 'g'].map((tool) => ({
          call: { tool, args: pack([input]) },
          from: 0,
          outcomes: [value instanceof Error ? { error: toFailure(value) } : { value: pack(value) }],
        })),
      );
      const cells = [{ id, from: length, text, ended, seed: 1, readings, level, reachesTools: true }];
      const request = { config, variables: fresh, segments: [], texts: [], cells, maxAhead, maxGuesses: 3 };
      config = fresh = undefined;
      length += text.length;
      await channel.ready;
      const report = await new Promise((resolve) => {
        answer = resolve;
        channel.send({ type: 'pass', ...request, outcomes: [...named, ...outcomes] });
      });
      if (report.type === 'lost') throw new Error('The shadow was lost.');
      wants =
        report.wants?.map(([number, occurrence, , line, guess, timers, open]) => ({
          ...definitions.get(number),
          ...{ occurrence, line, guess, timers, open },
        })) ?? wants;
      return { ...report, unchanged: !report.wants, wants, calls: wants.map(spell).join(' ') };
    };
  };
}
