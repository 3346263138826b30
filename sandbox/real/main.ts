// The process that holds real isolates.
import type { FromReal, SandboxLimits, ToReal } from '../common/protocol.js';
import { serve } from '../isolate/serve.js';
import { SAMPLE_CELL, warmUp } from '../isolate/warm-up.js';
import { RealSession } from './session.js';
import { compileCell } from './transform.js';

serve<ToReal, FromReal>((factory, send) => new RealSession(factory, send));

void warmUp(() => compileCell(SAMPLE_CELL, { nestingDepth: Infinity } as SandboxLimits, new Set()));
