// Simulated tools for cells/triage.js and triage.sh: a ticket tracker, a model and a chat. Each only waits, then answers from here.
import { setTimeout as sleep } from 'node:timers/promises';
import { tool } from 'sptc';

const TICKETS = new Map([
  [101, 'Checkout is down in the EU'],
  [102, 'Typo on the pricing page'],
  [103, 'Add a dark theme'],
  [104, 'Exports lose their last row'],
  [105, 'The logo is blurry on tablets'],
  [106, 'Sign-in is down on Android'],
]);

const after = (ms, value, { signal }) => sleep(ms, value, { signal });

function reply(prompt) {
  if (prompt.startsWith('Urgent?')) return /down|lose/.test(prompt) ? 'yes' : 'no';
  return `${prompt.split('\n').slice(1).join('. ')}.`;
}

export default {
  listTickets: tool({
    effect: 'read',
    resources: () => ['tickets/'],
    execute: (_status, call) => after(300, [...TICKETS.keys()], call),
  }),
  getTicket: tool({
    effect: 'read',
    resources: (id) => [`tickets/${id}`],
    execute: (id, call) => after(250, { id, text: TICKETS.get(Number(id)) }, call),
  }),
  llm: tool({
    effect: 'pure',
    execute: (prompt, call) => after(500 + 4 * prompt.length, reply(prompt), call),
  }),
  // A write, as a tool is by default, so it never runs early.
  postMessage: tool({
    resources: ({ channel }) => [`chat/${channel}`],
    execute: (_message, call) => after(200, 'sent', call),
  }),
};
