// The process that holds Python shadows. It may be killed at any time, at the cost of speed only.
import { availableParallelism } from 'node:os';
import { Lanes } from '../../process/lanes.js';
import type { FromShadow, ToShadow } from '../../process/protocol.js';
import { serve } from '../../process/router.js';
import { ShadowEnd, type ShadowHome } from '../../process/shadow-end.js';
import { Interpreters } from '../isolate/interpreters.js';
import { PythonShadow } from './python-shadow.js';

/** An interpreter takes far longer to start than a JavaScript isolate, so it is kept through a model's long thinking. */
const IDLE_MS = 120_000;

await serve<ToShadow, FromShadow>(async (ivm) => {
  const interpreters = new Interpreters(ivm, 'shadow');
  // Making the image takes seconds, and the cells that came meanwhile would gain nothing.
  await interpreters.started();
  const home: ShadowHome = {
    open: (config, listener) => new PythonShadow(interpreters, config, listener),
    lanes: new Lanes(availableParallelism()),
    idleMs: IDLE_MS,
  };
  return (send) => new ShadowEnd(home, send);
});
