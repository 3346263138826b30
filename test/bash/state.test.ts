import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { JUST_BASH_VERSION } from '../../sandbox/bash/common/just-bash.js';
import { logged, sandboxPids } from '../support/repl.js';
import { startWithoutPeers } from '../support/without-peers.js';
import { bash, keepBash, outputOf } from './support.js';

keepBash();

const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const STATE = fixture('state.sh').toString();
const tools = { llm: logged().tool };

async function checkState(repl) {
  const source = `echo "$text \${#long} \${!list[*]} \${map[a b]} $1"; count+=2; echo $count; bash -c 'echo $shared'
greet you; pwd; cat link; wc -c < big; base64 bytes; ./run.sh; false | true; echo $?; echo none*`;
  expect((await outputOf(repl, source)).split('\n').map((line) => line.trim())).toEqual([
    ...['é "one" 3892 0 1 5 c first', '7', 'out', '<hello you>', '/tmp/work', 'é', '3893', '/wAB', 'ran', '1'],
  ]);
}

test('the state lasts from cell to cell, and through a snapshot', async () => {
  const repl = await bash({ tools });
  await outputOf(repl, STATE);
  const copy = await bash({ tools, snapshot: await repl.snapshot() });
  await checkState(repl);
  await outputOf(copy, 'unrelated=1');
  await checkState(await bash({ tools, snapshot: await copy.snapshot() }));
});

test('and through the death of its process', async () => {
  const shared = sandboxPids('real');
  const repl = await bash({ tools, dedicated: true });
  await outputOf(repl, STATE);
  for (const pid of sandboxPids('real')) if (!shared.includes(pid)) process.kill(pid, 'SIGKILL');
  await checkState(repl);
});

test('a snapshot of version 1 opens, and one of a later version says so', async () => {
  const snapshot = fixture('version-1.snapshot');
  await checkState(await bash({ tools, snapshot }));
  const body = snapshot.indexOf('\n') + 1;
  const later = gunzipSync(snapshot.subarray(body)).toString().replace('\\"version\\":1', '\\"version\\":2');
  await expect(bash({ snapshot: Buffer.concat([snapshot.subarray(0, body), gzipSync(later)]) })).rejects.toThrow(
    /version 2.*Upgrade sptc/,
  );
});

test("the host's values become text, and come back as it", async () => {
  const repl = await bash({ variables: { text: 'a\n"b"', n: 3, list: ['a b', { n: 1 }], record: { n: 2 } } });
  expect(await outputOf(repl, 'echo "$text" $((n + 1)) "${list[0]}"; jq .n <<< "${list[1]} $record"')).toBe(
    'a\n"b" 4 a b\n1\n2',
  );
  await outputOf(repl, 'declare -A map=([k]=v); list[10]=last; list[9]=ninth');
  await repl.set('n', ['now a list']);
  expect(await Promise.all(['map', 'list', 'n', 'missing'].map((name) => repl.get(name)))).toEqual([
    ...[{ k: 'v' }, ['a b', '{"n":1}', 'ninth', 'last'], ['now a list'], undefined],
  ]);
  await expect(repl.set('a-b', 1)).rejects.toThrow('shell variable');
});

test('without just-bash, JavaScript works and bash says what to install', () => {
  const { stdout, peerDependencies } = startWithoutPeers('bash');
  expect(stdout).toMatch(/^2\n.*npm install --save-exact just-bash@/);
  expect(peerDependencies['just-bash']).toBe(JUST_BASH_VERSION);
});
