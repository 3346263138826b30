import type { Envelope } from './protocol.js';

/** Sends what one turn of the event loop has to say as one message: a write costs far more than its bytes. */
export function createOutbox<Message>(
  send: (batch: Envelope<Message>[]) => void,
): (repl: number, message: Message) => void {
  let batch: Envelope<Message>[] = [];
  const flush = (): void => {
    const full = batch;
    batch = [];
    send(full);
  };
  return (repl, message) => {
    if (batch.push([repl, message]) === 1) setImmediate(flush);
  };
}
