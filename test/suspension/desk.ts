import { expect } from 'vitest';
import { logged, open } from '../support/repl.js';

/**
 * A host that puts off every call to `send` until it has been approved by its id. Each `open` stands for another
 * process, and all of them log to the same tools.
 */
export function desk({ tools = {}, ...shared } = {}) {
  const llm = logged();
  const send = logged((input) => `sent ${input}`, { effect: 'write' });
  const note = logged(() => null, { effect: 'write' });
  const answers = new Map();
  const waiting = new Map();
  const authorize = (call) => {
    if (call.tool !== 'send') return true;
    if (answers.has(call.id)) return (waiting.delete(call.id), answers.get(call.id));
    waiting.set(call.id, call.input);
    return 'suspend';
  };
  const options = { tools: { llm: llm.tool, send: send.tool, note: note.tool, ...tools }, authorize, ...shared };

  const host = {
    llm,
    send,
    note,
    waiting: () => [...waiting.values()],
    open: (more = {}) => open({ ...options, ...more }),
    answer(answer = true, which = () => true) {
      for (const [id, input] of waiting) if (which(input)) answers.set(id, answer);
    },
    async resume({ error, suspended }, more = {}) {
      expect(error).toMatchObject({ name: 'SuspendedError' });
      const repl = await host.open({ snapshot: suspended, ...more });
      const result = await repl.resume();
      await repl.dispose();
      return result;
    },
    /** Approves all that is asked until the cell ends. Gives its last result, with all of its output. */
    async finish(first, more = {}) {
      let [result, output, rounds] = [first, first.output, 0];
      for (; result.suspended; rounds++) {
        host.answer();
        result = await host.resume(result, more);
        output += result.output;
      }
      return { ...result, output, rounds };
    },
  };
  return host;
}
