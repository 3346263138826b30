// The tools of triage-tools.js, under the names that cells/triage.py calls them by.
import tools from './triage-tools.js';

export default {
  list_tickets: tools.listTickets,
  get_ticket: tools.getTicket,
  llm: tools.llm,
  post_message: tools.postMessage,
};
