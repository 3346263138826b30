// A REPL for each request. Nothing of a run stays in this process, so any other can take it up after an approval.
import { randomUUID } from 'node:crypto';
import { createRepl, formatResult } from 'sptc';
import { writeCell } from './model.js';
import { createTools, PRICE_CENTS } from './tools.js';

const LIMITS = { cpuMs: 5000, wallMs: 20_000, memoryMb: 128, calls: 1000 };

export async function createRuns(store) {
  const tools = createTools(store);
  const shared = { tools, limits: LIMITS, warmMs: Infinity };
  // The first request then finds the sandbox running, and a sandbox that cannot start stops the service here.
  await (await createRepl(shared)).dispose();

  /** `answers` are what a person has said of mails, by the ids of their calls. `ask` hears of the others. */
  function policy(answers, ask) {
    return async ({ id, tool, input, caller, claiming }) => {
      if (tool === 'sendMail') {
        if (answers.has(id)) return answers.get(id);
        ask(id, input);
        return 'suspend';
      }
      if (tool !== 'summarize' || claiming || (await store.charge(caller, PRICE_CENTS))) return true;
      throw new Error(`The spending cap of ${caller.capCents} cents has been reached.`);
    };
  }

  async function run({ tenant, snapshot, answers = new Map(), send }, play) {
    const mails = new Map();
    const authorize = policy(answers, (id, mail) => mails.set(id, mail));
    const repl = await createRepl({ ...shared, snapshot, authorize, caller: tenant, scope: store.scope(tenant) });
    send({ type: 'started', tenant: tenant.name, process: process.pid });
    repl.on('output', ({ text }) => send({ type: 'output', text }));
    repl.on('call', ({ type, tool, line, reason }) => {
      if (type === 'ran' && reason === 'not-authorized') send({ type: 'withheld', tool, line });
      else if (['launched', 'claimed', 'ran', 'wasted'].includes(type)) send({ type, tool, line, reason });
    });
    // Disposing ends the calls that a failed cell had kept for a retry, so the last line is sent after that.
    const result = await play(repl).finally(() => repl.dispose());

    const { value, error, stats, suspended } = result;
    const costs = { cents: stats.reported?.cents ?? 0, wastedCents: stats.reportedWasted?.cents ?? 0 };
    if (!suspended) {
      const message = error || value !== undefined ? formatResult({ ...result, output: '' }) : undefined;
      return send({ type: error ? 'failed' : 'finished', message, ...costs });
    }
    const approval = randomUUID();
    const bytes = Buffer.from(suspended).toString('base64');
    await store.keepApproval(tenant, approval, { calls: [...mails.keys()], bytes });
    send({ type: 'suspended', approval, mails: [...mails.values()], ...costs });
  }

  return {
    start: (tenant, code, send, signal) =>
      run({ tenant, send }, async (repl) => {
        const cell = repl.cell({ signal });
        for await (const delta of writeCell(code, signal)) cell.write(delta);
        return cell.run();
      }),

    resume(tenant, { calls, bytes }, allowed, send) {
      const answers = new Map(calls.map((id) => [id, allowed]));
      return run({ tenant, send, answers, snapshot: Buffer.from(bytes, 'base64') }, (repl) => repl.resume());
    },
  };
}
