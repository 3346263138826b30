import { setFlagsFromString } from 'node:v8';
import { BATCH_SIZE, createOutbox } from '../common/outbox.js';
import type { Envelope, Greeting } from '../common/protocol.js';
import { Factory } from './factory.js';
import { loadIsolatedVm } from './load.js';

export interface Session<Message> {
  receive(message: Message): void;
}

/** Runs a sandbox process: gives each REPL a session, routes its messages, and ends with the host. */
export function serve<In extends { type: string }, Out>(
  open: (factory: Factory, send: (message: Out) => void) => Session<In>,
): void {
  // `exit` would wait for an isolate that is spinning.
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  // Ctrl-C reaches the whole process group. What it means is for the host to decide.
  process.on('SIGINT', () => {});
  const send = (message: Greeting | Envelope<Out>[]): void => void process.send!(message, () => {});

  // Then the code cache that every new isolate starts from holds all of the runtime, and not just its top level.
  setFlagsFromString('--no-lazy');

  let factory: Factory;
  try {
    factory = new Factory(loadIsolatedVm());
  } catch (error) {
    return send({ error: (error as Error).message });
  }

  const sessions = new Map<number, Session<In>>();
  const post = createOutbox<Out>(send);
  const inbox: Envelope<In>[] = [];
  // In slices, so that answers to the first messages are on their way while the rest are read.
  const work = (): void => {
    const slice = inbox.splice(0, BATCH_SIZE);
    if (inbox.length > 0) setImmediate(work);
    for (const [repl, message] of slice) {
      let session = sessions.get(repl);
      if (message.type === 'dispose') sessions.delete(repl);
      else if (!session) sessions.set(repl, (session = open(factory, (reply) => post(repl, reply))));
      session?.receive(message);
    }
  };
  process.on('message', (batch: Envelope<In>[]) => {
    if (inbox.push(...batch) === batch.length) setImmediate(work);
  });
  send({});
}
