// One process of the service: its HTTP routes, and its drain.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRuns } from './runs.js';
import { openStore } from './store.js';
import { TENANTS } from './tenants.js';

const { PORT = '8080', REDIS_URL } = process.env;
const MAX_BODY_CHARS = 100_000;
const DRAIN_MS = 25_000;

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const log = (text) => console.log(`[${process.pid}] ${text}`);

function fail(error) {
  console.error(`[${process.pid}] The service cannot start: ${error.message}`);
  process.exit(1);
}

const store = await openStore(REDIS_URL).catch(fail);
const runs = await createRuns(store).catch(fail);

async function readBody(request) {
  let body = '';
  for await (const text of request.setEncoding('utf8')) if (body.length <= MAX_BODY_CHARS) body += text;
  if (body.length > MAX_BODY_CHARS) throw new Refusal(413, `A cell is limited to ${MAX_BODY_CHARS} characters.`);
  return body;
}

/** `send` writes one line of the answer. */
async function route(request, send, signal) {
  const tenant = TENANTS.get(request.headers.authorization?.replace(/^Bearer /, ''));
  if (!tenant) throw new Refusal(401, "Send a tenant's key, as in 'Authorization: Bearer acme-key'.");
  const line = `${request.method} ${request.url}`;
  if (line === 'GET /usage') return send({ cents: await store.spent(tenant), capCents: tenant.capCents });
  if (line === 'POST /runs') return runs.start(tenant, await readBody(request), send, signal);

  const [, id, verdict] = /^POST \/approvals\/([\w-]+)\/(allow|deny)$/.exec(line) ?? [];
  if (!id) throw new Refusal(404, 'The routes are POST /runs, POST /approvals/ID/allow or deny, and GET /usage.');
  const approval = await store.takeApproval(tenant, id);
  if (!approval) throw new Refusal(404, 'There is no such approval, or it has been answered.');
  return runs.resume(tenant, approval, verdict === 'allow', send);
}

async function answer(request, response) {
  // No connection outlasts its request, so a drain has only requests to wait for.
  response.setHeader('connection', 'close').setHeader('content-type', 'application/x-ndjson');
  const send = (event) => response.write(`${JSON.stringify(event)}\n`);
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  try {
    await route(request, send, gone.signal);
  } catch (error) {
    if (!(error instanceof Refusal)) console.error(error);
    if (!response.headersSent) response.statusCode = error instanceof Refusal ? error.status : 500;
    send({ type: 'error', message: error instanceof Refusal ? error.message : 'The service failed. See its log.' });
  }
  response.end();
}

/** A resumed cell goes on when its client has left, so the work is counted apart from the connections. */
const working = new Set();
const server = createServer((request, response) => {
  const work = answer(request, response).finally(() => working.delete(work));
  working.add(work);
});
await once(server.listen(Number(PORT), '127.0.0.1'), 'listening').catch(fail);
const stopping = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
log(`Listening on http://127.0.0.1:${server.address().port}, ${REDIS_URL ? 'with Redis' : 'alone'}.`);

await stopping;
const closed = once(server.close(), 'close');
log(`Draining. Requests in progress: ${working.size}.`);
setTimeout(() => {
  log(`Gave up after ${DRAIN_MS / 1000} s.`);
  process.exit(1);
}, DRAIN_MS).unref();
await closed;
await Promise.all(working);
store.close();
log('Drained.');
