// Runs the shadow's guest in this process, so that a test sees what each pass wants with no timing involved.
import { Script } from 'node:vm';
import { toText } from '../../sandbox/bash/common/text.js';
import { fromRoot } from '../support/embedding.js';

export interface Wanted {
  tool: string;
  args?: unknown[];
  unknownFields?: string[];
  occurrence: number;
  line: number;
  guess: boolean;
}

export interface PassOptions {
  ended?: boolean;
  level?: 'cautious' | 'balanced' | 'aggressive';
  /** The result of a call that has one. It may throw, and gives `undefined` for a call that is pending. */
  answer?(tool: string, args: unknown[]): unknown;
}

const LIMITS = { nestingDepth: 200 };

function printedBy(answer: () => unknown) {
  try {
    const value = answer();
    return value === undefined ? undefined : { text: `${toText(value)}\n` };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

/** `writes` are the names of the tools that write. */
export async function openShadow(names: string[], writes: string[] = []) {
  const { readScript } = await import(fromRoot('dist/sandbox/bash/common/script.js'));
  let finish: (report) => void;
  const definitions = new Map();
  const services = {
    stopping: () => false,
    recode: (text, from, to) => Buffer.from(text, from).toString(to),
    report(report) {
      for (const definition of structuredClone(report.definitions)) definitions.set(definition.number, definition);
      if (report.final) finish(structuredClone(report));
    },
  };
  const enter = new Script(readScript('shadow')).runInNewContext()(services);
  const tools = [...names, ...writes].map((name) => ({ name, write: writes.includes(name) }));
  enter('start', [{ tools, limits: LIMITS }]);
  let id = 0;

  /** Makes passes over the cell until no more of its calls have an answer, and gives the last. */
  return async function foresee(text: string, { ended = true, level = 'balanced', answer }: PassOptions = {}) {
    const cell = { id: ++id, from: 0, text, ended, seed: 1, readings: [], level, reachesTools: true };
    const request = { segments: [], texts: [], maxAhead: 256, maxGuesses: 4 };
    const answered = new Set<number>();
    let [variables, outcomes]: [never[] | undefined, object[]] = [[], []];
    for (;;) {
      const passing = new Promise<{ wants; blocked; conclusive: boolean }>((resolve) => (finish = resolve));
      enter('pass', [{ ...request, variables, outcomes, cells: [cell] }]);
      const report = await passing;
      const wants: Wanted[] = report.wants.map(([call, occurrence, , line, guess]) => {
        return { ...definitions.get(call), occurrence, line, guess };
      });
      [variables, outcomes] = [undefined, []];
      for (const [call] of report.wants) {
        const { tool, args, unknownFields } = definitions.get(call);
        const outcome = !answered.has(call) && !unknownFields && printedBy(() => answer?.(tool, args));
        answered.add(call);
        if (outcome) outcomes.push({ call, from: 0, outcomes: Array(100).fill(outcome) });
      }
      if (outcomes.length === 0) return { ...report, wants };
    }
  };
}
