import type { Repl } from '../../index.js';
import type { Callbacks } from './callbacks.js';
import type { Codec } from './codecs.js';
import type { DeclaredTools } from './declared-tools.js';
import type { EventName } from './params.js';
import type { Turns } from './turns.js';

/** What `initialize` settles. */
export interface Terms {
  codec: Codec;
  callbacks: Callbacks;
  declared: DeclaredTools;
}

/** A REPL, with all that the server keeps for it. */
export interface Served extends Terms {
  repl: Repl;
  turns: Turns;
  /** Sets the events that the host is told of. */
  listen(events: EventName[]): void;
}
