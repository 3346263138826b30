import type { Envelope } from './protocol.js';

/** A larger batch would leave the other process idle while this one fills it. */
export const BATCH_SIZE = 8;

/** Sends what one turn of the event loop has to say as one message: a write costs far more than its bytes. */
export function createOutbox<Message>(
  send: (batch: Envelope<Message>[]) => void,
): (repl: number, message: Message) => void {
  let batch: Envelope<Message>[] = [];
  const flush = (): void => {
    const full = batch;
    batch = [];
    if (full.length > 0) send(full);
  };
  return (repl, message) => {
    if (batch.push([repl, message]) === 1) setImmediate(flush);
    if (batch.length === BATCH_SIZE) flush();
  };
}
