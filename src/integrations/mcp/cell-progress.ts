import type { Repl } from '../../index.js';
import { progressLine } from '../blocks.js';
import type { McpRequest } from './reply.js';

/** A cell whose calls keep ending is making progress too, and says so this often. */
const QUIET_MS = 1000;
/** Progress that a slow client has yet to take. Past this, reports are dropped. */
const MAX_UNSENT = 1000;

/**
 * Passes on the progress of one cell's calls, if its request asks for that, and returns a function that stops. MCP wants
 * one number that only grows, and a cell has many calls, so the number counts the reports and the message has their text.
 */
export function forwardProgress(repl: Repl, cell: number, request: McpRequest): () => void {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return () => {};
  let [progress, ended, unsent] = [0, 0, 0];
  let sentAt = performance.now();

  const report = async (message: string): Promise<void> => {
    if (unsent >= MAX_UNSENT) return;
    sentAt = performance.now();
    unsent++;
    const params = { progressToken, progress: ++progress, message };
    await request.sendNotification({ method: 'notifications/progress', params }).finally(() => unsent--);
  };

  return repl.on('call', (event) => {
    if (event.cell !== cell) return undefined;
    if (event.type === 'progress') return report(progressLine(event));
    if (event.type !== 'ran' && event.type !== 'claimed') return undefined;
    ended++;
    return event.time - sentAt < QUIET_MS ? undefined : report(`Calls that have ended: ${ended}`);
  });
}
