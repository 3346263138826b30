// The adapters, each against its real framework and a scripted model on loopback. The tests are in python/.
// FRAMEWORKS_PYTHON names a Python that has the frameworks. With it, one that is missing fails, rather than skips.
import { spawnSync } from 'node:child_process';
import { onTestFinished, test } from 'vitest';
import { scratchFolder, until } from '../support/embedding.js';
import { serveModel } from '../support/model-server.js';
import { expectToPass } from './python.js';

const python = process.env.FRAMEWORKS_PYTHON ?? 'python3';
const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

const has = (name) =>
  spawnSync(python, ['-c', `import importlib.util as u; exit(not u.find_spec("${name}"))`]).status === 0;

/** python/scripted.py describes what this does. */
async function startModel() {
  let [replies, asked, queries] = [[], [], []];
  const server = await serveModel(async ({ model, messages, script }, reply) => {
    if (model === 'control') {
      reply.write(JSON.stringify({ asked, queries }));
      if (script) [replies, asked, queries] = [script, [], []];
    } else if (model === 'small') {
      const prompt = messages.at(-1).content;
      queries.push(prompt);
      if (prompt.startsWith('fail')) throw new Error('The scripted model refuses');
      await until(() => queries.length >= (/^one of (\d+)/.exec(prompt)?.[1] ?? 0));
      reply.write(prompt.toUpperCase());
    } else {
      asked.push(JSON.stringify(messages));
      if (replies.length === 0) throw new Error('The script has ended');
      for (const part of replies.shift()) {
        if (typeof part === 'number') await until(() => queries.length >= part);
        else for (const token of part.match(/.{1,4}/gs)) reply.write(token);
      }
    }
    reply.end(USAGE);
  });
  onTestFinished(() => server.close());
  return server;
}

for (const name of ['rlm', 'dspy', 'smolagents']) {
  test(name, { timeout: 300_000 }, async ({ skip }) => {
    if (!process.env.FRAMEWORKS_PYTHON && !has(name)) {
      console.warn(`Skipped the ${name} adapter's tests. To run them: pip install './clients/python[${name}]' openai`);
      skip();
    }
    const env = {
      OPENAI_BASE_URL: (await startModel()).baseURL,
      OPENAI_API_KEY: 'none',
      NO_PROXY: '127.0.0.1',
      no_proxy: '127.0.0.1',
      DSPY_CACHEDIR: scratchFolder(),
      LITELLM_LOCAL_MODEL_COST_MAP: 'True',
      HF_HUB_OFFLINE: '1',
      HF_HUB_DISABLE_TELEMETRY: '1',
    };
    await expectToPass(['-m', 'unittest', `adapter_${name}`], { python, env, noisy: true });
  });
}
