// Nothing runs this file: `npm run typecheck` checks it.
import { createRepl, tool, type Call, type Repl, type ReplOptions, type Tool } from '../../src/index.js';

interface Tenant {
  id: string;
}

const tenant: Tenant = { id: 'a' };
const whoami = tool({ execute: (_: unknown, { caller }: Call<Tenant>) => caller.id });
const double = tool({ effect: 'pure', execute: (n: number) => n * 2 });

await createRepl({ tools: { whoami, double }, caller: tenant, authorize: ({ caller }) => caller.id === 'a' });
// @ts-expect-error The tool needs a tenant.
await createRepl({ tools: { whoami }, caller: 'a' });
// @ts-expect-error A tenant has no name.
await createRepl({ caller: tenant, authorize: ({ caller }) => caller.name === 'a' });

const stated = await createRepl<Tenant>({
  caller: tenant,
  tools: { inline: tool({ execute: (_, { caller }) => caller.id }) },
});
export const id: string = stated.caller.id;
// @ts-expect-error It is not a tenant.
await createRepl<Tenant>({ caller: 'a' });

// A program that knows nothing of these types.
const casting = tool<string, string>({ execute: (text, call) => text + (call.caller as Tenant).id });
const tools: Record<string, Tool> = { casting, double, whoami };
const options: ReplOptions = { tools, caller: 1, authorize: (call: Call) => call.caller === 1 };
let repl = await createRepl({ ...options, caller: tenant });
export const repls: Repl[] = [repl, stated, await createRepl(options), await createRepl()];
repl = await createRepl({ tools, caller: 'b', authorize: (call) => (call.caller as string) === 'b' });
repls.push(repl);
