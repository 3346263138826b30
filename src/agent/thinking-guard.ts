// Where a chat template opens the thinking, only the closing tag shows that the text before it was thinking. A reply
// that is cut short may never get that far, and the drafts in it would then run as cells. So once a model has been seen
// to think that way, all of such a reply is taken to be thinking.
import type { ChatEvents } from './chat.js';

export class ThinkingGuard {
  readonly #openedByTemplate = new Set<string>();

  async *watch(model: string, events: ChatEvents): ChatEvents {
    let thought = false;
    for await (const event of events) {
      if (event.type === 'text-cancelled') this.#openedByTemplate.add(model);
      if (event.type === 'reasoning') thought = true;
      const cutShort = event.type === 'finish' && event.reason !== 'stop' && event.reason !== 'tool-calls';
      if (cutShort && !thought && this.#openedByTemplate.has(model)) yield { type: 'text-cancelled' };
      yield event;
    }
  }
}
