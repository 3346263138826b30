// The runtime inside a shadow isolate. It has no way to run a tool: it can only report which calls a pass made.
import type { SandboxConfig } from '../../../process/protocol.js';
import { define, defineIfFree, global, installEnvironment, type Globals } from '../environment.js';
import { urlsAsText } from '../urls.js';
import { markIntrinsics, markNatives } from './natives.js';
import { Passes, type PassInput, type PassPorts } from './pass.js';
import { createPromise } from './promise.js';

export function install({ tools }: SandboxConfig, ports: PassPorts): (input: PassInput) => void {
  const passes = new Passes(ports);
  const { tasks } = passes.runtime;
  const { services } = ports;

  define(global, 'structuredClone', (value: unknown) => services.clone([value])[0]);
  const natives = Object.getOwnPropertyNames(global).filter((name) => name !== 'globalThis' && name !== 'console');
  markNatives(Object.fromEntries(natives.map((name) => [name, global[name]])));
  markIntrinsics();

  // What follows has no model, so it is called like the program's own functions, and sees unknowns as they are.
  define(Math, 'random', () => passes.random());
  const clear = (id: unknown): void => tasks.clearTimer(id);
  const extras: Globals = {
    Promise: createPromise(passes.runtime),
    console: new Proxy({}, { get: () => () => {} }),
    performance: { now: () => passes.runtime.unknowable('performance.now') },
    setTimeout: (callback: unknown, delay: unknown, ...args: unknown[]) => tasks.setTimer(callback, delay, args, false),
    setInterval: (callback: unknown, delay: unknown, ...args: unknown[]) => tasks.setTimer(callback, delay, args, true),
    setImmediate: (callback: unknown, ...args: unknown[]) => tasks.setTimer(callback, 0, args, false),
    clearTimeout: clear,
    clearInterval: clear,
    clearImmediate: clear,
    queueMicrotask: (callback: () => void) => tasks.defer(callback),
  };
  let web: Globals | undefined;
  const calls = tools.map((tool) => [
    tool.name,
    (...args: unknown[]) => passes.wants.call(tool, urlsAsText(args, web) as unknown[]),
  ]);
  const toolbox: Globals = Object.freeze(Object.assign(Object.create(null), Object.fromEntries(calls)));
  const functions: Globals = { __proto__: null, display() {}, ...toolbox };
  passes.roots = installEnvironment(services, { tools: toolbox, functions }, extras, (loaded) =>
    markNatives((web = loaded)),
  );
  for (const name in functions) defineIfFree(name, functions[name]);
  return (input) => passes.run(input);
}
