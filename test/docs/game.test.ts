import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { fromRoot } from '../support/embedding.js';
import { startScriptedModel } from '../support/scripted-model.js';

const game = async (...flags: string[]) =>
  (await promisify(execFile)(process.execPath, [fromRoot('examples/game/main.js'), ...flags])).stdout;

test('the game agent wins with the same moves at both levels, and no stale look', { timeout: 180_000 }, async () => {
  const printed = await game('--latency', '5');
  expect(printed).toMatch(/^The model is scripted.*\n# @ /s);
  expect(printed).toMatch(
    /balanced: won .*\n.* [1-9]\d* started early, and 0 were stale\noff: won .*\n.*\nThe same moves/,
  );
});

test('with --base-url it asks that model, for one of the two games', { timeout: 180_000 }, async () => {
  const server = await startScriptedModel(({ messages }) => [
    messages.length > 2 ? 'I give up.' : '```python\nmove("down")\nprint(look())\n```',
  ]);
  onTestFinished(server.close);
  const printed = await game('--base-url', server.baseURL, '--model', 'any', '--latency', '0');
  expect(printed).toMatch(/balanced: playing .* by down\n.*\noff: playing .* by down\n/);
  expect(server.requests.length).toBe(2);
});
