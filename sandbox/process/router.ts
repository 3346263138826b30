import { setFlagsFromString } from 'node:v8';
import { BATCH_SIZE, createOutbox } from './outbox.js';
import type { Envelope, Greeting } from './protocol.js';
import { loadIsolatedVm, type Ivm } from './isolated-vm.js';
import { fromWire, toWire } from './wire.js';

export interface Peer<Message> {
  receive(message: Message): void;
}

type Opener<In, Out> = (send: (message: Out) => void) => Peer<In>;

/**
 * Runs a sandbox process: opens each REPL's end of the protocol, routes its messages, and ends with the host.
 * `createRepl` waits until `start` has finished.
 */
export async function serve<In extends { type: string }, Out>(
  start: (ivm: Ivm) => Opener<In, Out> | Promise<Opener<In, Out>>,
): Promise<void> {
  // `exit` would wait for an isolate that is spinning.
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  // A terminal or a supervisor signals the whole process group. What that means is for the host to decide.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
  const send = (message: Greeting | Envelope<Out>[]): void => void process.send!(toWire(message), () => {});

  // Then the code cache that every new isolate starts from holds all of the runtime, and not just its top level.
  setFlagsFromString('--no-lazy');

  let open: Opener<In, Out>;
  try {
    open = await start(loadIsolatedVm());
  } catch (error) {
    return send({ error: (error as Error).message });
  }

  const peers = new Map<number, Peer<In>>();
  const post = createOutbox<Out>(send);
  const inbox: Envelope<In>[] = [];
  // In slices, so that answers to the first messages are on their way while the rest are read.
  const work = (): void => {
    const slice = inbox.splice(0, BATCH_SIZE);
    if (inbox.length > 0) setImmediate(work);
    for (const [repl, message] of slice) {
      let peer = peers.get(repl);
      if (message.type === 'dispose') peers.delete(repl);
      else if (!peer) peers.set(repl, (peer = open((reply) => post(repl, reply))));
      peer?.receive(message);
    }
  };
  process.on('message', (sent) => {
    const batch = fromWire<Envelope<In>[]>(sent);
    // The host is asking whether this process is alive.
    if (batch.length === 0) send([]);
    else if (inbox.push(...batch) === batch.length) setImmediate(work);
  });
  send({});
}
