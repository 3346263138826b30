// The process that holds Python shadows. This one wants nothing, which is always correct.
import type { FromShadow, ToShadow } from '../../process/protocol.js';
import { serve } from '../../process/router.js';

serve<ToShadow, FromShadow>(() => (send) => ({
  receive({ type }) {
    if (type !== 'pass') return;
    send({ type: 'report', definitions: [], wants: [], final: true, conclusive: true, exhausted: false, needs: [] });
  },
}));
