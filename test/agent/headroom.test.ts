import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Headroom } from '../../src/agent/headroom.js';
import { ask } from '../../src/agent/index.js';
import { gate, startModel } from './model.js';

describe('on a scripted clock', () => {
  /** A reply that has come at 20 ms a piece, with its probe sent and a second call waiting. */
  async function probed() {
    vi.useFakeTimers({ toFake: ['performance', 'setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const headroom = new Headroom();
    let type = 'text';
    const source = { [Symbol.asyncIterator]: () => ({ next: async () => ({ value: { type } }) }) };
    const events = headroom.watch(source);
    async function pieces(...gaps: number[]) {
      for (const gap of gaps) await vi.advanceTimersByTimeAsync(gap).then(() => events.next());
    }
    await pieces(...Array(10).fill(20));
    expect(headroom.admit()).toBeUndefined();
    const admitted = vi.fn();
    headroom.admit().then(admitted);
    return { headroom, pieces, admitted, finish: () => ((type = 'finish'), events.next()) };
  }

  test('calls follow the probe once the reply has kept its pace', async () => {
    const { headroom, pieces, admitted } = await probed();
    await pieces(20, 60, 20);
    expect(admitted).toHaveBeenCalled();
    expect(headroom.admit()).toBeUndefined();
  });

  test('calls wait for the end of a reply that the probe has stalled', async () => {
    const { headroom, pieces, admitted, finish } = await probed();
    await pieces(20, 700);
    headroom.callEnded();
    await pieces(...Array(50).fill(20));
    expect(admitted).not.toHaveBeenCalled();
    await finish();
    expect(admitted).toHaveBeenCalled();
  });

  test('calls do not wait for a reply that is silent for another reason', async () => {
    const { headroom, admitted } = await probed();
    headroom.callEnded();
    await vi.advanceTimersByTimeAsync(200);
    expect(admitted).toHaveBeenCalled();
  });
});

test("a call that waits is never made if a break makes it needless, and the host's authorize still holds", async () => {
  const [held, pastTheLoop] = [gate(), gate()];
  const admit = vi.spyOn(Headroom.prototype, 'admit').mockReturnValue(undefined);
  admit.mockReturnValueOnce(undefined).mockImplementationOnce(() => (held.open(), pastTheLoop.opened));
  onTestFinished(() => admit.mockRestore());
  const model = await startModel({
    Q: [
      async (reply) => {
        reply.write('```repl\nfor (const word of ["a", "b"]) {\n  const loud = await llm_query(word);\n');
        await held.opened;
        reply.write('  if (loud) break;\n}\nfinal_answer(await llm_query("c").catch(() => "refused"));\n```\n');
        await pastTheLoop.opened;
        return '';
      },
    ],
  });
  const authorize = ({ input }) => input !== 'c' || (pastTheLoop.open(), false);
  expect((await ask('Q', { ...model.options, subModel: undefined, authorize })).answer).toBe('refused');
  expect(model.prompts('root').slice(1)).toEqual(['a']);
});
