// A service that runs cells for two tenants. Its model and its tools are simulated. See docs/production.md.
//   npm run service                                      one process, with everything in memory
//   REDIS_URL=redis://127.0.0.1:6379 npm run service     two processes that share their limits and approvals
// This file stands in for a supervisor such as systemd or Kubernetes. The service itself starts in server.js.
import { fork } from 'node:child_process';

const { PORT = '8080', REDIS_URL } = process.env;
if (!/^\d+$/.test(PORT) || Number(PORT) > 65_534) {
  console.error(`PORT must be a number from 0, for any free ports, to 65534; got '${PORT}'.`);
  process.exit(1);
}

if (REDIS_URL) {
  const servers = [0, 1].map((index) => {
    const env = { ...process.env, PORT: String(Number(PORT) && Number(PORT) + index) };
    return fork(new URL('server.js', import.meta.url), { env });
  });
  const drain = () => servers.forEach((server) => server.kill('SIGTERM'));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, drain);
  for (const server of servers) {
    server.on('exit', (code) => {
      if (code === 0) return;
      process.exitCode = 1;
      drain();
    });
  }
} else {
  await import('./server.js');
}
