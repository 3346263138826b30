import type { CallCache } from '../calls/cache.js';
import type { CallHost } from '../calls/call-host.js';
import type { Launcher } from '../calls/launcher.js';
import type { Events } from './events.js';
import type { RealSandbox } from './sandbox/real-client.js';
import type { History } from './suspension/history.js';

/** What a cell's run needs of its REPL. */
export interface RunContext {
  language: string;
  host: CallHost;
  real: RealSandbox;
  cache: CallCache;
  launcher: Launcher;
  events: Events;
  history: History;
}
