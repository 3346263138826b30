import { spawn } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { readLines } from '../../src/integrations/lines.js';
import { CLI, until } from '../support/embedding.js';

/** A host that speaks the protocol itself, with no client. */
export function start(protocolVersion = 1) {
  const child = spawn(process.execPath, [CLI, 'serve']);
  onTestFinished(() => void child.kill());
  const inbox = [];
  let stderr = '';
  let lastId = 0;
  child.stderr.on('data', (chunk) => (stderr += chunk));
  let paused;
  (async () => {
    for await (const line of readLines(child.stdout, Infinity)) {
      inbox.push(JSON.parse(line));
      await paused;
    }
  })();

  const raw = (text) => child.stdin.write(text);
  const send = (message) => raw(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const take = async (matches = () => true) =>
    inbox.splice(inbox.indexOf(await until(() => inbox.find(matches))), 1)[0];
  async function request(method, params) {
    const id = `host-${++lastId}`;
    send({ id, method, params });
    const { result, error } = await take((message) => message.id === id);
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  }
  async function open(tools = {}, options = {}) {
    await request('initialize', { protocolVersion, tools });
    return (await request('repl/create', options)).repl;
  }
  const called = (method) => take((message) => message.method === method);
  /** Stops reading after the next message. Returns a function that goes on. */
  function pause() {
    let resume;
    paused = new Promise((resolve) => (resume = resolve));
    return resume;
  }
  return { pause, child, inbox, raw, send, take, request, open, called, stderr: () => stderr };
}
