// The process that holds bash shadows. It may be killed at any time, at the cost of speed only.
import { availableParallelism } from 'node:os';
import { Lanes } from '../../process/lanes.js';
import type { FromShadow, ToShadow } from '../../process/protocol.js';
import { serve } from '../../process/router.js';
import { ShadowEnd, type ShadowHome } from '../../process/shadow-end.js';
import { GuestScript } from '../isolate/shell-isolate.js';
import { BashShadow } from './bash-shadow.js';

const IDLE_MS = 60_000;

await serve<ToShadow, FromShadow>((ivm) => {
  const script = new GuestScript(ivm, 'shadow');
  const home: ShadowHome = {
    open: (config, listener) => new BashShadow(script, config, listener),
    lanes: new Lanes(availableParallelism()),
    idleMs: IDLE_MS,
  };
  return (send) => new ShadowEnd(home, send);
});
