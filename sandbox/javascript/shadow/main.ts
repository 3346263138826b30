// The process that holds shadows. It may be killed at any time, at the cost of speed only.
import { availableParallelism } from 'node:os';
import type { FromShadow, ToShadow } from '../../process/protocol.js';
import { serve } from '../../process/router.js';
import { Factory } from '../isolate/factory.js';
import { SAMPLE_CELL, warmUp } from '../isolate/warm-up.js';
import { Draft } from './draft.js';
import { Lanes } from '../../process/lanes.js';
import { ShadowEnd, type ShadowHome } from '../../process/shadow-end.js';
import { JavaScriptShadow } from './javascript-shadow.js';

const IDLE_MS = 20_000;

await serve<ToShadow, FromShadow>((ivm) => {
  const factory = new Factory(ivm);
  const home: ShadowHome = {
    open: (config, listener) => new JavaScriptShadow(factory, config, listener),
    lanes: new Lanes(availableParallelism()),
    idleMs: IDLE_MS,
  };
  return (send) => new ShadowEnd(home, send);
});

const text = SAMPLE_CELL.slice(0, -1);
void warmUp(() =>
  new Draft().update({
    id: 0,
    from: 0,
    text,
    ended: false,
    seed: 0,
    readings: [],
    level: 'balanced',
    reachesTools: true,
  }),
);
