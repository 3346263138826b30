// The process that holds real isolates.
import type { FromReal, SandboxLimits, ToReal } from '../../process/protocol.js';
import { serve } from '../../process/router.js';
import { Factory } from '../isolate/factory.js';
import { SAMPLE_CELL, warmUp } from '../isolate/warm-up.js';
import { RealRepl } from './real-repl.js';
import { compileCell } from './transform.js';

await serve<ToReal, FromReal>((ivm) => {
  const factory = new Factory(ivm);
  return (send) => new RealRepl(factory, send);
});

void warmUp(() => compileCell(SAMPLE_CELL, { nestingDepth: Infinity } as SandboxLimits, new Set()));
