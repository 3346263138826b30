// Each piece of work twice: with sequential awaits, and with Promise.all as a careful author would write it. Both
// runtimes get the same text. The peer passes tools an object and returns strings, so the programs do too.

export interface Workload {
  name: string;
  sequential: string;
  /** Absent where every call needs the one before it. */
  parallel?: string;
}

export const WORKLOADS: Workload[] = [
  {
    name: 'three-calls',
    sequential: `const price = await tools.llm({ prompt: "What do reviews say of the price?" });
const quality = await tools.llm({ prompt: "What do reviews say of the quality?" });
const support = await tools.llm({ prompt: "What do reviews say of the support?" });
[price, quality, support].join("\\n");`,
    parallel: `const [price, quality, support] = await Promise.all([
  tools.llm({ prompt: "What do reviews say of the price?" }),
  tools.llm({ prompt: "What do reviews say of the quality?" }),
  tools.llm({ prompt: "What do reviews say of the support?" }),
]);
[price, quality, support].join("\\n");`,
  },
  {
    name: 'loop',
    sequential: `const notes = [];
for (let id = 0; id < 12; id++) notes.push(await tools.llm({ prompt: "Sum up review " + id }));
notes.join("\\n");`,
    parallel: `const notes = await Promise.all(
  Array.from({ length: 12 }, (_, id) => tools.llm({ prompt: "Sum up review " + id })),
);
notes.join("\\n");`,
  },
  {
    name: 'map-reduce',
    sequential: `const notes = [];
for (let id = 0; id < 8; id++) notes.push(await tools.llm({ prompt: "Sum up review " + id }));
await tools.llm({ prompt: "Combine: " + notes.join("\\n") });`,
    parallel: `const notes = await Promise.all(
  Array.from({ length: 8 }, (_, id) => tools.llm({ prompt: "Sum up review " + id })),
);
await tools.llm({ prompt: "Combine: " + notes.join("\\n") });`,
  },
  {
    name: 'pipeline',
    sequential: `const verdicts = [];
for (const id of [1, 2, 3, 4, 5]) {
  const claim = await tools.llm({ prompt: "Extract the claim of review " + id });
  verdicts.push(await tools.llm({ prompt: "Verify: " + claim }));
}
verdicts.join("\\n");`,
    parallel: `const verdicts = await Promise.all([1, 2, 3, 4, 5].map(async (id) => {
  const claim = await tools.llm({ prompt: "Extract the claim of review " + id });
  return tools.llm({ prompt: "Verify: " + claim });
}));
verdicts.join("\\n");`,
  },
  {
    name: 'search-then-read',
    sequential: `const titles = JSON.parse(await tools.search({ query: "late parcels" }));
const notes = [];
for (const title of titles) notes.push(await tools.llm({ prompt: "Read " + title }));
notes.join("\\n");`,
    parallel: `const titles = JSON.parse(await tools.search({ query: "late parcels" }));
const notes = await Promise.all(titles.map((title) => tools.llm({ prompt: "Read " + title })));
notes.join("\\n");`,
  },
  {
    name: 'chain',
    sequential: `let draft = "Why did refunds rise?";
for (let i = 0; i < 4; i++) draft = await tools.llm({ prompt: "Improve: " + draft });
draft;`,
  },
  {
    name: 'one-call',
    sequential: `await tools.llm({ prompt: "Why did refunds rise?" });`,
  },
];
