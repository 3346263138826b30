// The process that holds real isolates.
import type { FromReal, ToReal } from '../common/protocol.js';
import { serve } from '../isolate/serve.js';
import { RealSession } from './session.js';

serve<ToReal, FromReal>((factory) => (send) => new RealSession(factory, send));
