ids = list_tickets("open")
urgent = []
for ticket_id in ids:
    ticket = get_ticket(ticket_id)
    verdict = llm(f"Urgent? {ticket['text']}")
    if verdict == "yes":
        urgent.append(ticket["text"])
summary = llm("Summarize:\n" + "\n".join(urgent))
print(f"{len(urgent)} of {len(ids)} tickets are urgent.")
post_message(channel="#on-call", text=summary)
print(summary)
