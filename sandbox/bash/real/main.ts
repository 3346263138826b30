// The process that holds real bash isolates.
import type { FromReal, ToReal } from '../../process/protocol.js';
import { serve } from '../../process/router.js';
import { GuestScript } from '../isolate/shell-isolate.js';
import { BashRepl } from './bash-repl.js';

await serve<ToReal, FromReal>((ivm) => {
  const script = new GuestScript(ivm, 'real');
  return (send) => new BashRepl(script, send);
});
