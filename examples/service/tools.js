// The tools are simulated: the model answers by rote, and a mail goes no further than the store.
import { setTimeout as sleep } from 'node:timers/promises';
import { tool } from 'sptc';

export const PRICE_CENTS = 1;
const REPLY_MS = 400;

/** They are made once, since it is by sharing a tool that REPLs share its limits. */
export function createTools(store) {
  const mailbox = (_input, { caller }) => [`${caller.name}/mail`];
  return {
    summarize: tool({
      effect: 'pure',
      inputSchema: { type: 'string' },
      limiter: store.limiter('model', { concurrency: 6, key: ({ caller }) => caller.name, perKey: { concurrency: 4 } }),
      async execute(text, { signal, report }) {
        report({ cents: PRICE_CENTS });
        await sleep(REPLY_MS, undefined, { signal });
        return `${text.split(' ').slice(0, 3).join(' ')}…`;
      },
    }),
    sentMail: tool({ effect: 'read', resources: mailbox, execute: (_input, { caller }) => store.listMail(caller) }),
    sendMail: tool({
      inputSchema: {
        type: 'object',
        properties: { to: { type: 'string' }, body: { type: 'string' } },
        required: ['to', 'body'],
        additionalProperties: false,
      },
      resources: mailbox,
      execute: async ({ to }, { caller }) => void (await store.addMail(caller, to)),
    }),
  };
}
