import { spawn, spawnSync } from 'node:child_process';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fromRoot, until } from '../support/embedding.js';
import { workspace } from './support.js';

/** A process whose parent has gone may stay in the table, dead. */
const isAlive = (pid) => /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim());

/** Writes the ids of the shell and of a job, which is in a process group of its own. */
const LINGER = 'set -m; sleep 100 & echo $$ $! > pids; wait';

async function pidsIn(saved) {
  await until(() => saved('pids').endsWith('\n'));
  return saved('pids').trim().split(' ');
}

test('runs in the root or in cwd, and returns a failing exit code', async () => {
  const { call, root } = workspace({ 'sub/a': '' }, { shell: true });
  const command = 'pwd; echo é >&2; exit 3';
  expect(await call('shell', { command })).toEqual({ exitCode: 3, stdout: `${root}\n`, stderr: 'é\n' });
  expect((await call('shell', { command, cwd: 'sub' })).stdout).toBe(`${root}/sub\n`);
});

test('the host chooses the program and the environment, and the model is told which shell it has', async () => {
  vi.stubEnv('SECRET', 'hidden');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { call, tools, root } = workspace(
    {},
    { shell: { program: 'bash', env: { PATH: process.env.PATH, GIVEN: '1' } } },
  );
  expect((await call('shell', { command: '[[ $GIVEN ]] && echo "$0 $SECRET."' })).stdout).toBe('bash .\n');
  expect(tools.shell.description).toContain('a new bash shell');
  for (const { description } of Object.values(tools)) expect(description).toContain(root);
  const missing = workspace({}, { shell: { program: 'no-such-shell' } });
  await expect(missing.call('shell', { command: 'true' })).rejects.toThrow('no-such-shell');
});

test('nothing waits for an editor, a pager or keys', async () => {
  const env = { ...process.env, EDITOR: 'sleep 100;', GIT_EDITOR: 'sleep 100;', PAGER: 'sleep 100' };
  const { call } = workspace({}, { shell: { env } });
  const command = 'eval "$EDITOR a; $GIT_EDITOR a"; echo paged | $PAGER; cat; cat <&2';
  expect((await call('shell', { command })).stdout).toBe('paged\n');
});

test('long output keeps its head and its tail', async () => {
  const { call } = workspace({}, { shell: true, limits: { commandChars: 12 } });
  expect(
    await call('shell', { command: 'echo first; yes | head -c 500000; echo final; echo just enough >&2' }),
  ).toEqual({
    exitCode: 0,
    stdout: 'first\n\n[… 500000 characters left out (limits.commandChars is 12) …]\nfinal\n',
    stderr: 'just enough\n',
  });
});

test('what a command prints is its progress', async () => {
  const { call } = workspace({}, { shell: true });
  const reports = [];
  const progress = (text) => (reports.push(text), call('write', { path: 'seen', content: '' }));
  await call('shell', { command: 'echo building; until [ -e seen ]; do sleep 0.05; done' }, { progress });
  expect(reports).toEqual(['building']);
});

test('ends with its background jobs, and on time', async () => {
  const { call, tools } = workspace({}, { shell: true, limits: { commandMs: 50, maxCommandMs: 60_000 } });
  const { stdout } = await call('shell', { command: 'sleep 100 & echo $!', timeoutMs: 60_000 });
  await until(() => !isAlive(stdout.trim()));
  const stopped = { code: 'ETIMEDOUT', message: expect.stringContaining('stopped after 50 ms') };
  await expect(call('shell', { command: 'sleep 100' })).rejects.toMatchObject(stopped);
  expect(tools.shell.inputSchema.properties.timeoutMs).toMatchObject({ default: 50, maximum: 60_000 });
});

test('an abort kills the command and its jobs', async () => {
  const { call, saved } = workspace({ pids: '' }, { shell: { program: 'bash' } });
  const controller = new AbortController();
  const running = call('shell', { command: LINGER }, { signal: controller.signal });
  const pids = await pidsIn(saved);
  expect(pids.map(isAlive)).toEqual([true, true]);
  controller.abort();
  await expect(running).rejects.toMatchObject({ name: 'AbortError' });
  await until(() => !pids.some(isAlive));
});

test("the death of the host's whole process group kills them too", async () => {
  const { root, saved } = workspace({ pids: '' });
  const script = `
    import { codingTools } from ${JSON.stringify(fromRoot('dist/src/tools/index.js'))};
    const { shell } = codingTools({ root: '.', shell: { program: 'bash' } });
    await shell.execute({ command: ${JSON.stringify(LINGER)} }, { signal: new AbortController().signal, progress() {} });`;
  const host = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: root, detached: true });
  onTestFinished(() => void host.kill('SIGKILL'));
  const pids = await pidsIn(saved);
  expect(pids.map(isAlive)).toEqual([true, true]);
  process.kill(-host.pid, 'SIGKILL');
  await until(() => !pids.some(isAlive));
});

test('a command can open its outputs by name', async () => {
  const { call } = workspace({}, { shell: true });
  const command = 'echo a; echo b > /dev/stderr; echo c | tee /dev/stdout; echo d >&2';
  expect(await call('shell', { command })).toEqual({ exitCode: 0, stdout: 'a\nc\nc\n', stderr: 'b\nd\n' });
});

test('a command runs where there is no temporary folder', async () => {
  const { call, root } = workspace({}, { shell: true });
  vi.stubEnv('TMPDIR', `${root}/missing`);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await call('shell', { command: 'echo a; cat <&2' })).stdout).toBe('a\n');
});
