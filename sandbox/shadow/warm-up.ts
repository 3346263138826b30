import type { SandboxLimits } from '../common/protocol.js';
import type { Factory } from '../isolate/factory.js';
import { ShadowSession } from './session.js';

const SOURCE =
  'const notes = [];\nfor (const [i, x] of ["a"].entries()) {\n  if (!x.length) continue;\n  notes.push(await f(`${i + 1}`, { x }), (y) => y);';

/** Runs one pass for nobody, so that the first real one does not pay for compiling the parser and the runtime. */
export function warmUp(factory: Factory): void {
  const session = new ShadowSession(factory, () => session.receive({ type: 'dispose' }));
  session.receive({
    type: 'pass',
    config: {
      tools: [{ name: 'f', blocking: false, deterministic: false, write: false }],
      limits: { memoryMb: 32, cpuMs: 1000 } as SandboxLimits,
    },
    variables: [],
    segments: [],
    texts: [],
    outcomes: [],
    cells: [
      { id: 1, from: 0, text: SOURCE, ended: false, seed: 0, readings: [], level: 'balanced', reachesTools: true },
    ],
    maxAhead: 1,
    maxGuesses: 0,
  });
}
