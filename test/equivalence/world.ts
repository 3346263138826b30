// The tools of a generated case. What one returns, and whether it fails, depends only on its input and on the files.
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';

export interface Behaviour {
  effect?: 'pure' | 'read';
  resources?(input): string[];
  deterministic?: boolean;
  blocking?: boolean;
  concurrency?: number;
  act(...args): unknown;
}

const digest = (text: string) => createHash('sha1').update(text).digest('hex').slice(0, 4);

/** `failing` is how many inputs in 16 a tool refuses. */
export function createWorld(failing: number) {
  const files = new Map([
    ['dir/0', 'zero'],
    ['top', 'top'],
  ]);
  let samples = 0;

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
    narrow: { effect: 'pure', concurrency: 1, act: (text) => answer('narrow', text) },
    judge: { effect: 'pure', act: (text) => answer('judge', text) < '8' },
    find: { effect: 'pure', act: (text) => record(answer('find', text)) },
    lookUp: { effect: 'pure', deterministic: true, act: (text) => record(answer('lookUp', text)) },
    sample: { effect: 'pure', act: () => ++samples },
    show: { effect: 'pure', act: (...args) => digest(inspect(args)) },
    load: { effect: 'read', resources: (path) => [path], act: (path) => files.get(path) ?? 'missing' },
    paths: {
      effect: 'read',
      resources: (folder) => (folder ? [folder] : ['dir/', 'top']),
      act: (folder) => [...files.keys()].filter((path) => path.startsWith(folder)),
    },
    save: { resources: ({ path }) => [path], act: ({ path, text }) => void files.set(path, answer('save', text)) },
    clearFolder: { resources: () => ['dir/'], act: () => ['dir/0', 'dir/1'].forEach((path) => files.delete(path)) },
    shout: { act: () => files.forEach((text, path) => files.set(path, digest(text))) },
  };
  return { tools, files };
}
