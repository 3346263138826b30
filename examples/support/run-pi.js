// Runs the real pi CLI once, offline and with a configuration of its own, against a scripted model.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const [major, minor] = process.versions.node.split('.').map(Number);
export const PI_RUNS_HERE = major > 22 || (major === 22 && minor >= 19);

const CLI = fileURLToPath(
  new URL('../../node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js', import.meta.url),
);
export const EXTENSION = fileURLToPath(new URL('../../dist/src/pi/index.js', import.meta.url));

/** Returns pi's events. The models are `scripted/main` and `scripted/small`. */
export async function runPi({ url, cwd, prompt, args }) {
  const home = mkdtempSync(join(tmpdir(), 'sptc-pi-'));
  const scripted = {
    baseUrl: url,
    api: 'openai-completions',
    apiKey: 'none',
    models: [{ id: 'main' }, { id: 'small' }],
  };
  writeFileSync(join(home, 'models.json'), JSON.stringify({ providers: { scripted } }));
  const isolated = ['--offline', '--no-session', '--no-extensions', '--no-mcp', '--no-skills', '--no-context-files'];
  const command = [CLI, ...isolated, '--model', 'scripted/main', '--mode', 'json', ...args, '--', prompt];
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    PI_CODING_AGENT_DIR: home,
    PI_OFFLINE: '1',
    PI_SKIP_VERSION_CHECK: '1',
  };
  try {
    const running = promisify(execFile)(process.execPath, command, { cwd, env, maxBuffer: Infinity, timeout: 55_000 });
    running.child.stdin.end();
    const { stdout, stderr } = await running;
    process.stderr.write(stderr);
    return stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  } finally {
    rmSync(home, { recursive: true });
  }
}
