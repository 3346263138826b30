// Drives examples/service as its clients and its supervisor would.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fromRoot, until } from '../support/embedding.js';
import { needsRedis, startRedis } from '../support/redis-server.js';

async function startService(REDIS_URL = '') {
  const env = { ...process.env, PORT: '0', REDIS_URL };
  const child = spawn(process.execPath, [fromRoot('examples/service/main.js')], { env });
  const exited = once(child, 'close');
  onTestFinished(async () => void (child.kill(), await exited));
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  const servers = () =>
    Array.from(log.matchAll(/\[(\d+)\] Listening on (\S+),/g), ([, pid, url]) => ({ pid: Number(pid), url }));
  await vi.waitUntil(() => servers().length === (REDIS_URL ? 2 : 1) || child.exitCode !== null, { timeout: 60_000 });
  expect(child.exitCode, log).toBeNull();
  return { child, exited, servers: servers(), log: () => log };
}

/** Gives the answer's events as they come, and the promise of them all. */
function send({ url }, tenant, route, body?) {
  const [method, path] = route.split(' ');
  const events = [];
  const read = async () => {
    const response = await fetch(url + path, { method, body, headers: { authorization: `Bearer ${tenant}-key` } });
    for await (const line of createInterface(Readable.fromWeb(response.body))) events.push(JSON.parse(line));
    const output = events.map(({ text }) => text ?? '').join('');
    return { status: response.status, events, output, last: events.at(-1) };
  };
  return Object.assign(read(), { events });
}

const count = (events, type, tool) => events.filter((event) => event.type === type && event.tool === tool).length;

async function suspendSample(server) {
  const { events, output, last } = await send(server, 'acme', 'POST /runs');
  expect(events[0]).toEqual({ type: 'started', tenant: 'acme', process: server.pid });
  expect(output).toBe('4 tickets read\n');
  expect(last).toMatchObject({ type: 'suspended', mails: [{ to: 'support@example.com' }] });
  return last.approval;
}

/** The answer is sent several times at once, to each of the servers. */
async function expectOneResumption(servers, approval) {
  const route = `POST /approvals/${approval}/allow`;
  expect((await send(servers[0], 'globex', route)).status).toBe(404);
  const answers = await Promise.all([...servers, ...servers].map((server) => send(server, 'acme', route)));
  const resumed = answers.filter(({ status }) => status !== 404);
  expect(resumed).toMatchObject([{ output: 'Mail sent so far: 1\n', last: { type: 'finished', cents: 0 } }]);
  expect([count(resumed[0].events, 'ran', 'sendMail'), count(resumed[0].events, 'ran', 'summarize')]).toEqual([1, 0]);
}

async function expectCap(servers) {
  const code = 'for (let i = 0; i < 10; i++) await summarize("ticket " + i);';
  const runs = await Promise.all(servers.map((server) => send(server, 'globex', 'POST /runs', code)));
  for (const { last } of runs)
    expect(last).toMatchObject({ type: 'failed', message: expect.stringContaining('spending cap of 6 cents') });
  const spent = runs.reduce((sum, { last }) => sum + last.cents, 0);
  expect(spent).toBeGreaterThan(0);
  expect(spent).toBeLessThanOrEqual(6);
  expect((await send(servers[0], 'globex', 'GET /usage')).last).toEqual({ cents: 6, capCents: 6 });
  expect((await send(servers[0], 'acme', 'POST /runs', 'await summarize("a")')).last.type).toBe('finished');
}

/** The sample is in progress when `terminate` is called, and still comes as far as its approval. */
async function expectDrain(service, server, terminate) {
  const running = send(server, 'acme', 'POST /runs');
  await until(() => running.events.length > 0);
  terminate();
  await until(() => service.log().includes(`[${server.pid}] Draining`));
  await expect(send(server, 'acme', 'GET /usage')).rejects.toThrow('fetch failed');
  const { last } = await running;
  expect(last.type).toBe('suspended');
  await until(() => service.log().includes(`[${server.pid}] Drained`));
  return last.approval;
}

test('alone, it runs, resumes, caps and drains', { timeout: 120_000 }, async () => {
  const service = await startService();
  const [server] = service.servers;
  expect((await send(server, 'nobody', 'POST /runs')).status).toBe(401);
  expect((await send(server, 'acme', 'POST /runs', 'a'.repeat(100_001))).status).toBe(413);
  await expectOneResumption([server], await suspendSample(server));
  const denied = await send(server, 'acme', `POST /approvals/${await suspendSample(server)}/deny`);
  expect(denied.last).toMatchObject({
    type: 'failed',
    message: expect.stringContaining('sendMail was not authorized'),
  });
  await expectCap([server]);
  await expectDrain(service, server, () => service.child.kill('SIGTERM'));
  expect(await service.exited).toEqual([0, null]);
});

test.runIf(needsRedis('the example service on Redis'))(
  'on Redis, one process resumes what the other left',
  { timeout: 120_000 },
  async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const service = await startService(redis.url);
    const [first, second] = service.servers;
    await expectOneResumption([first, second], await suspendSample(first));
    await expectCap([first, second]);

    const approval = await expectDrain(service, first, () => process.kill(first.pid, 'SIGTERM'));
    const { events, output } = await send(second, 'acme', `POST /approvals/${approval}/allow`);
    expect([events[0].process, output]).toEqual([second.pid, 'Mail sent so far: 2\n']);

    await expectDrain(service, second, () => service.child.kill('SIGTERM'));
    expect(await service.exited).toEqual([0, null]);
  },
);
