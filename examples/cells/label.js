const lines = context.split('\n').filter((line) => line.includes('Instance:'));
const counts = {};
for (let start = 0; start < lines.length; start += 50) {
  const chunk = lines.slice(start, start + 50).join('\n');
  const reply = await llm(`Label each question, one label to a line:\n${chunk}`);
  for (const label of reply.split('\n')) counts[label] = (counts[label] ?? 0) + 1;
}
const ranked = Object.entries(counts).sort((a, b) => b[1] - a[1]);
for (const [label, count] of ranked) console.log(`${label}: ${count}`);
return `Most common of ${lines.length}: ${ranked[0][0]}`;
