// The process that holds shadows. It may be killed at any time, at the cost of speed only.
import type { FromShadow, ToShadow } from '../common/protocol.js';
import { serve } from '../isolate/serve.js';
import { ShadowSession } from './session.js';
import { warmUp } from './warm-up.js';

serve<ToShadow, FromShadow>((factory) => {
  setImmediate(() => warmUp(factory));
  return (send) => new ShadowSession(factory, send);
});
