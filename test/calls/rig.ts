// The host's half of a REPL, with the shadow's reports and the real run's calls scripted, and a clock that stands still.
import { onTestFinished, vi } from 'vitest';
import { pack, unpack } from '../../sandbox/process/pack.js';
import { CallCache } from '../../src/calls/cache.js';
import { Execution } from '../../src/calls/execution.js';
import { Account } from '../../src/calls/host.js';
import { Launcher } from '../../src/calls/launcher.js';
import { RealCalls } from '../../src/calls/claim.js';
import { World } from '../../src/changes/world.js';
import { resolveBudgets, resolveLimits } from '../../src/repl/options.js';
import { sharedOf } from '../../src/calls/tool.js';

/** Lets everything happen that is due within `ms`. */
export const tick = (ms = 25) => vi.advanceTimersByTimeAsync(ms);

export function rig(given, { speculation, authorize, parent } = {}) {
  if (!vi.isFakeTimers()) vi.useFakeTimers().advanceTimersByTime(1);
  onTestFinished(() => void vi.useRealTimers());
  const tools = new Map(Object.entries(given).map(([name, { tool }]) => [name, sharedOf(tool)]));
  const events = [];
  const world = new World(
    [...tools.values()].map(({ worlds }) => worlds),
    () => launcher.wake(),
  );
  const host = {
    tools,
    limits: resolveLimits(),
    authorize,
    parent: Execution.of(parent),
    world,
    tracers: [],
    emit: (event) => events.push(event),
  };
  const cache = new CallCache(host, { moved: (launch) => launcher.wake(launch), changed() {} });
  const launcher = new Launcher(host, cache);
  let account = new Account(resolveBudgets(speculation), 1);
  let calls = new RealCalls(host, cache, account);
  let numbered = 0;

  return {
    events,
    world,
    launcher,
    stats: () => account.stats,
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
      void calls
        .call({ name, tool: tools.get(name), args: [input] })
        .then(({ value, error }) => Object.assign(state, error ? { error: error.message } : { value: unpack(value) }));
      await tick();
      return state;
    },

    async endCell(failed = false) {
      launcher.finish(account, failed);
      account.finished = true;
      launcher.restart(true);
      cache.restart();
      account = new Account(resolveBudgets(speculation), 1);
      calls = new RealCalls(host, cache, account);
      await tick();
    },

    abort() {
      calls.abort();
      launcher.abort(account);
    },
  };
}
