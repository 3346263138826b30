// A real redis-server on loopback, for tests and benchmarks. Each has a port and a folder of its own.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Whether to run what needs Redis. With REQUIRE_REDIS set, a missing server fails those tests rather than skip them. */
export const hasRedis = Boolean(process.env.REQUIRE_REDIS) || spawnSync('redis-server', ['--version']).status === 0;

/**
 * For `describe.runIf`. Says what is skipped when there is no server.
 * @param {string} what
 */
export function needsRedis(what) {
  if (!hasRedis) process.stderr.write(`Skipped the tests of ${what}. To run them, put redis-server on the PATH.\n`);
  return hasRedis;
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/**
 * @param {string[]} args
 * @returns {Promise<import('node:child_process').ChildProcess>}
 */
function spawnServer(args) {
  const child = spawn('redis-server', args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const kill = () => child.kill('SIGKILL');
  process.on('exit', kill);
  let log = '';
  return new Promise((resolve, reject) => {
    child.stdout.on('data', (text) => (log += text).includes('Ready to accept connections') && resolve(child));
    child.on('error', reject);
    child.on('close', () => {
      process.off('exit', kill);
      reject(new Error(`redis-server ended:\n${log}`));
    });
  });
}

export async function startRedis() {
  const folder = mkdtempSync(join(tmpdir(), 'sptc-redis-'));
  let port = await freePort();
  const launch = () => spawnServer(['--bind', '127.0.0.1', '--port', `${port}`, '--dir', folder, '--save', '']);
  // Another process may have taken the port meanwhile.
  let child = await launch().catch(async () => ((port = await freePort()), launch()));

  const kill = async () => {
    if (child.kill('SIGKILL')) await once(child, 'close');
  };
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    kill,
    /** Kills it if it is running, and starts it on the same port. It is empty, unless it has been told to SAVE. */
    async restart() {
      await kill();
      child = await launch();
    },
    /** It keeps its connections, and answers nothing until `thaw`. */
    freeze: () => void child.kill('SIGSTOP'),
    thaw: () => void child.kill('SIGCONT'),
    async stop() {
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
