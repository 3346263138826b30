// The host's half of a REPL, with the shadow's reports and the real run's calls scripted, and a clock that stands still.
import { onTestFinished, vi } from 'vitest';
import { pack, unpack } from '../../sandbox/process/pack.js';
import { Account } from '../../src/calls/account.js';
import { CallCache } from '../../src/calls/cache.js';
import { Claims } from '../../src/calls/claim.js';
import { Launcher } from '../../src/calls/launcher.js';
import { createCallHost, replaceTools } from '../../src/repl/join.js';
import { resolveBudgets } from '../../src/repl/options.js';

/** Lets everything happen that is due within `ms`. On the real clock, only what is due now. */
export const tick = (ms = 25) => (vi.isFakeTimers() ? vi.advanceTimersByTimeAsync(ms) : new Promise(setImmediate));

const toolsOf = (given) => Object.fromEntries(Object.entries(given).map(([name, { tool }]) => [name, tool]));

export function rig(given, { speculation, realClock, ...options } = {}) {
  if (!realClock && !vi.isFakeTimers()) vi.useFakeTimers().advanceTimersByTime(1);
  const tools = toolsOf(given);
  const events = [];
  const host = createCallHost(
    { ...options, tools },
    (name, event) => name === 'call' && events.push(event),
    () => launcher.wake(),
  );
  const cache = new CallCache(host, {
    moved: (launch) => launcher.wake(launch),
    changed() {},
    overflowed: () => launcher.forgetPlan(),
  });
  const launcher = new Launcher(host, cache);
  const { foresight } = launcher;
  let account = new Account(resolveBudgets(speculation), 1);
  let calls = new Claims(host, cache, account, { foresight });
  onTestFinished(() => void vi.useRealTimers());
  let numbered = 0;

  /** Makes a real call, and waits for its result. */
  const answer = (name, input) =>
    calls
      .call({ name, tool: host.tools.get(name), args: pack([input]), line: 1 })
      .then(({ outcome: { value, error } }) => (error ? { error: error.message } : { value: unpack(value) }));

  return {
    answer,
    events,
    cache,
    invalidate: (resources?) => host.scope.announce({ resources, cause: { kind: 'invalidate' } }),
    setTools: (named) => replaceTools(host, toolsOf(named)),
    launcher,
    stats: () => account.stats,
    costs: () => account.ledger.totals(),
    endings: () =>
      events
        .filter(({ type }) => ['claimed', 'ran', 'wasted'].includes(type))
        .map(({ type, reason }) => (reason ? `${type}:${reason}` : type)),

    /** Reports a pass. Each want is `[tool, input, { guess, timers, occurrence, unknownFields }]`. */
    async want(wants, { conclusive = true } = {}) {
      const definitions = wants.map(([tool, input, { unknownFields } = {}]) => ({
        number: ++numbered,
        tool,
        args: pack([input]),
        unknownFields,
      }));
      const list = wants.map(([tool, input, { guess = false, open = false, timers = 0, occurrence } = {}], index) => {
        const nth = wants.slice(0, index).filter((other) => other[0] === tool && other[1] === input).length;
        return [definitions[index].number, occurrence ?? nth, 1, 1, guess, timers, open];
      });
      launcher.follow({ definitions, wants: list, conclusive }, new Map([[1, account]]));
      await tick();
    },

    /** Makes a real call. The result appears on the object that this returns. */
    async call(name, input) {
      const state = {};
      void answer(name, input).then((result) => Object.assign(state, result));
      await tick();
      return state;
    },

    readClock: () => calls.noteClockReading(),

    async endCell(failed = false) {
      launcher.turnPage();
      cache.turnPage();
      account.finished = true;
      launcher.finish(account, failed);
      account = new Account(resolveBudgets(speculation), 1);
      calls = new Claims(host, cache, account, { foresight });
      await tick();
    },

    abort() {
      calls.abort();
      launcher.abort(account);
    },
  };
}
