// The simulated tools and data that every program runs against. A result depends only on the input and on the
// files, so two correct runs print the same text.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageName, ToolDefinition } from 'sptc';

/** Milliseconds, under the names that the programs' limits use. */
export const LATENCY = { LLM: 500, THINK: 1200, SEARCH: 300, API: 200, READ: 150, WRITE: 80, BASH: 200, JOB: 700 };

const CONCURRENCY = 16;
const TICKET_PAGES = 3;

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 6);
}

export const VARIABLES = {
  question: 'Why did refunds rise in March?',
  reviews: Array.from({ length: 40 }, (_, i) => `Review ${i}: ${i % 3 === 2 ? 'refund' : 'praise'} ${digest(`${i}`)}`),
  context: Array.from({ length: 600 }, (_, i) => `2025-03-${10 + (i % 20)} order ${i} ${digest(`${i}`)}`).join('\n'),
};

function reply(prompt: string): string {
  const id = digest(prompt);
  const number = parseInt(id, 16);
  if (prompt.includes('corrupt')) throw new Error('the model could not read the prompt');
  if (prompt.startsWith('Is ')) return prompt.includes('refund') ? 'yes' : 'no';
  if (prompt.startsWith('Score')) return `${number % 10}`;
  if (prompt.startsWith('List')) return [1, 2, 3].map((n) => `- point ${id}.${n}`).join('\n');
  if (prompt.startsWith('JSON')) return JSON.stringify({ topic: `topic-${number % 3}`, score: number % 10, id });
  return `reply ${id}`;
}

export interface Execution {
  tool: string;
  input: unknown;
  write: boolean;
}

export interface SimulatedTool {
  definition: ToolDefinition;
  /** The tool as a program without sptc calls it. A blocking one answers at once. */
  call(input: unknown): unknown;
}

export interface World {
  tools: Record<string, SimulatedTool>;
  /** Code that defines the helpers that programs take for granted. */
  prelude: string;
  /** Every execution that started, in order, whether or not it was aborted. */
  executions: Execution[];
}

type Behaviour = Omit<ToolDefinition<never>, 'execute'> & { ms: number; act(input: never): unknown };

function behaviours(): Record<string, Behaviour> {
  const modules = ['api', 'auth', 'cart', 'db', 'mail', 'util'];
  const files = new Map(modules.map((name, i) => [`src/${name}.js`, `// ${name}\n${i % 2 ? '// TODO\n' : ''}run();`]));
  files.set('config.json', JSON.stringify({ entry: 'src/api.js', include: ['src/db.js', 'src/util.js'] }));
  let jobDoneAt = Infinity;

  const readFile = (path: string): string => {
    const text = files.get(path);
    if (text === undefined) throw new Error(`no such file: ${path}`);
    return text;
  };
  const listFiles = (folder: string): string[] => [...files.keys()].filter((path) => path.startsWith(folder));
  const writeFile = ({ path, text }: { path: string; text: string }): void => void files.set(path, text);
  const search = ({ query }: { query: string }): object[] =>
    [1, 2, 3].map((rank) => ({ title: `${query} #${rank}`, url: `page/${digest(query + rank)}` }));
  const fetchPage = (url: string): object => ({
    text: `text of ${url}`,
    links: [1, 2].map((n) => `page/${digest(url + n)}`),
  });
  const listTickets = ({ page }: { page: number }): object => ({
    items: [0, 1].map((n) => ({ id: page * 10 + n, subject: `ticket ${digest(`${page}.${n}`)}` })),
    next: page < TICKET_PAGES ? page + 1 : null,
  });
  const getUser = (id: number): object => ({ id, name: `user-${id}`, team: `team-${id % 2}`, active: id % 3 !== 0 });
  const getOrders = (id: number): object[] => [1, 2].map((n) => ({ sku: `sku-${id}-${n}`, total: id * 7 + n }));
  const embed = (text: string): number[] => [...digest(text)].map((digit) => parseInt(digit, 16));
  const bash = (command: string): object => ({ exitCode: 0, stdout: listFiles('src/').join('\n'), command });

  const { LLM, THINK, SEARCH, API, READ, WRITE, BASH, JOB } = LATENCY;
  const service = (name: string): Pick<Behaviour, 'effect' | 'resources'> => ({
    effect: 'read',
    resources: () => [name],
  });
  return {
    llm: { effect: 'pure', ms: LLM, act: reply },
    llmSync: { effect: 'pure', blocking: true, ms: LLM, act: reply },
    think: { effect: 'pure', ms: THINK, act: reply },
    embed: { effect: 'pure', deterministic: true, ms: API, act: embed },
    search: { effect: 'pure', ms: SEARCH, act: search },
    'fetch-page': { ...service('web'), ms: SEARCH, act: fetchPage },
    getUser: { ...service('crm'), ms: API, act: getUser },
    getOrders: { ...service('crm'), ms: API, act: getOrders },
    listTickets: { ...service('crm'), ms: API, act: listTickets },
    jobStatus: { ...service('job'), ms: API, act: () => (performance.now() >= jobDoneAt ? 'done' : 'running') },
    readFile: { effect: 'read', resources: (path: string) => [path], ms: READ, act: readFile },
    listFiles: { effect: 'read', resources: (folder: string) => [folder], ms: READ, act: listFiles },
    writeFile: { resources: ({ path }: { path: string }) => [path], ms: WRITE, act: writeFile },
    sendMail: { resources: () => ['mail'], ms: WRITE, act: () => 'sent' },
    startJob: { resources: () => ['job'], ms: WRITE, act: () => void (jobDoneAt = performance.now() + JOB) },
    bash: { ms: BASH, act: bash },
  };
}

/** The same tools under Python's names. They block, as Python's do by default, apart from `llm_async`. */
function forPython({ llmSync, ...rest }: Record<string, Behaviour>): Record<string, Behaviour> {
  const renamed = Object.entries(rest).map(([name, behaviour]) => [
    name.replace(/-|(?=[A-Z])/g, '_').toLowerCase(),
    { ...behaviour, blocking: true },
  ]);
  return { ...Object.fromEntries(renamed), llm_async: { ...llmSync, blocking: false } };
}

/** Every command blocks. A tool named `bash` would replace the shell's own. */
function forBash(all: Record<string, Behaviour>): Record<string, Behaviour> {
  const kept = Object.entries(all).filter(([name]) => name !== 'bash' && name !== 'llmSync');
  return Object.fromEntries(kept.map(([name, behaviour]) => [name, { ...behaviour, blocking: true }]));
}

/** A read looks as it starts and a write lands as it ends, so a read that is launched too early shows stale data. */
export function createWorld(language: LanguageName): World {
  const executions: Execution[] = [];
  const simulate = (name: string, { ms, act, ...declared }: Behaviour): SimulatedTool => {
    const write = declared.effect === undefined;
    const begin = (input: unknown): (() => unknown) => {
      executions.push({ tool: name, input, write });
      return () => act(input as never);
    };
    const execute = (input: unknown, call?: { signal: AbortSignal }): Promise<unknown> => {
      const perform = begin(input);
      const latency = sleep(ms, undefined, { signal: call?.signal });
      return write
        ? latency.then(perform)
        : Promise.resolve()
            .then(perform)
            .finally(() => latency);
    };
    return {
      definition: { ...declared, concurrency: CONCURRENCY, execute } as ToolDefinition,
      call: (input) => (declared.blocking ? begin(input)() : execute(input)),
    };
  };
  const isPython = language === 'python';
  const chosen = isPython ? forPython(behaviours()) : language === 'bash' ? forBash(behaviours()) : behaviours();
  const tools = Object.entries(chosen).map(([name, behaviour]) => [name, simulate(name, behaviour)] as const);
  const prelude = isPython ? 'def llm_batched(prompts):\n    return llm.map(prompts)' : '';
  return { tools: Object.fromEntries(tools), prelude, executions };
}
