import { createRepl, tool } from '../../src/index.js';

/** Runs a cell whose calls are claimed, wasted and missed, the first of them served by a child REPL. */
export async function runFamily(trace) {
  const launches = new Map();
  const launched = (name) => new Promise((resolve) => launches.set(name, resolve));
  const lookup = tool({ effect: 'pure', execute: (key) => (launches.get(key)?.(), `secret result of ${key}`) });
  const agent = tool({
    effect: 'pure',
    async execute(_, parent) {
      await using child = await createRepl({ tools: { lookup }, parent });
      return (await child.run('await lookup("inner")')).value;
    },
  });
  const save = tool({ execute: () => Promise.reject(new RangeError('secret failure')) });
  await using repl = await createRepl({ tools: { agent, lookup, save }, variables: { key: 'secret key' }, trace });

  const ready = Promise.all([launched('inner'), launched('spare')]);
  const cell = repl.cell();
  cell.write('const plan = await agent(key);\n');
  cell.write('await lookup("spare");\n');
  await ready;
  await cell.run({ source: 'const plan = await agent(key);\nconsole.log(plan);\nawait save(plan);' });
}
