// The process that holds shadows. It may be killed at any time, at the cost of speed only.
import { availableParallelism } from 'node:os';
import type { FromShadow, ToShadow } from '../../process/protocol.js';
import { serve } from '../../process/router.js';
import { Factory } from '../isolate/factory.js';
import { SAMPLE_CELL, warmUp } from '../isolate/warm-up.js';
import { Draft } from './draft.js';
import { Lanes } from '../../process/lanes.js';
import { ShadowRepl } from './shadow-repl.js';

const lanes = new Lanes(availableParallelism());
serve<ToShadow, FromShadow>((ivm) => {
  const factory = new Factory(ivm);
  return (send) => new ShadowRepl(factory, lanes, send);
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
