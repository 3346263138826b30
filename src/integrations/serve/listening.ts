import { createJSONRPCNotification } from 'json-rpc-2.0';
import type { Repl, ReplEvents } from '../../index.js';
import type { Codec } from './codecs.js';
import type { Outbox } from './outbox.js';
import type { EventName, Handle } from './params.js';
import { presentEvent } from './present.js';

/** Passes a REPL's events on. Returns a function that sets which of them the host is told of. */
export function forwardEvents(id: Handle, repl: Repl, outbox: Outbox, codec: Codec): (names: EventName[]) => void {
  let removers: (() => void)[] = [];
  let dropped = 0;

  async function reportDropped(): Promise<void> {
    outbox.send(createJSONRPCNotification('repl/dropped', { repl: id, count: dropped }));
    dropped = 0;
  }

  function forward(name: EventName, event: ReplEvents[EventName]): void {
    if (outbox.takesEvents) {
      const params = { repl: id, name, event: presentEvent(name, event, codec) };
      outbox.send(createJSONRPCNotification('repl/event', params), true);
    } else if (dropped++ === 0) void outbox.whenRoom(reportDropped);
  }

  return (names) => {
    for (const remove of removers) remove();
    removers = [...new Set(names)].map((name) => repl.on(name, (event) => forward(name, event)));
  };
}
