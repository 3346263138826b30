import { createOutbox } from '../common/outbox.js';
import type { Envelope, Greeting } from '../common/protocol.js';
import { Factory } from './factory.js';
import { loadIsolatedVm } from './load.js';

export interface Session<Message> {
  receive(message: Message): void;
}

/** Runs a sandbox process: gives each REPL a session, routes its messages, and ends with the host. */
export function serve<In extends { type: string }, Out>(
  prepare: (factory: Factory) => (send: (message: Out) => void) => Session<In>,
): void {
  // `exit` would wait for an isolate that is spinning.
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  // Ctrl-C reaches the whole process group. What it means is for the host to decide.
  process.on('SIGINT', () => {});
  const send = (message: Greeting | Envelope<Out>[]): void => void process.send!(message, () => {});

  let open: ReturnType<typeof prepare>;
  try {
    open = prepare(new Factory(loadIsolatedVm()));
  } catch (error) {
    return send({ error: (error as Error).message });
  }

  const sessions = new Map<number, Session<In>>();
  const post = createOutbox<Out>(send);
  process.on('message', (batch: Envelope<In>[]) => {
    for (const [repl, message] of batch) {
      let session = sessions.get(repl);
      if (message.type === 'dispose') sessions.delete(repl);
      else if (!session) sessions.set(repl, (session = open((reply) => post(repl, reply))));
      session?.receive(message);
    }
  });
  send({});
}
