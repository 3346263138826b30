lines = [line for line in context.split("\n") if "Instance:" in line]
counts = {}
for start in range(0, len(lines), 50):
    chunk = "\n".join(lines[start : start + 50])
    reply = llm(f"Label each question, one label to a line:\n{chunk}")
    for label in reply.split("\n"):
        counts[label] = counts.get(label, 0) + 1
ranked = sorted(counts.items(), key=lambda item: -item[1])
for label, count in ranked:
    print(f"{label}: {count}")
print(f"Most common of {len(lines)}: {ranked[0][0]}")
