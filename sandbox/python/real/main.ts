// The process that holds real Python isolates.
import type { FromReal, ToReal } from '../../process/protocol.js';
import { serve } from '../../process/router.js';
import { Interpreters } from '../isolate/interpreters.js';
import { PythonRepl } from './python-repl.js';

await serve<ToReal, FromReal>((ivm) => {
  const interpreters = new Interpreters(ivm, 'real');
  return (send) => new PythonRepl(interpreters, send);
});
