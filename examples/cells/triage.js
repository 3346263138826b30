const ids = await listTickets('open');
const urgent = [];
for (const id of ids) {
  const ticket = await getTicket(id);
  const verdict = await llm(`Urgent? ${ticket.text}`);
  if (verdict === 'yes') urgent.push(ticket.text);
}
const summary = await llm(`Summarize:\n${urgent.join('\n')}`);
console.log(`${urgent.length} of ${ids.length} tickets are urgent.`);
await postMessage({ channel: '#on-call', text: summary });
return summary;
