// The runtime inside the real isolate. The process drives it through the `Guest` methods, each under a time limit,
// and it answers through `post`, because a stray rejection would replace any return value.
import type { Failure, SandboxConfig } from '../../../process/protocol.js';
import type { SavedState } from '../../../process/state.js';
import { define, evaluate, installEnvironment, loadScript, type Globals, type Services } from '../environment.js';
import { random } from '../random.js';
import { urlsAsText } from '../urls.js';
import { Calls, type Block } from './calls.js';
import { watchClock } from './clock.js';
import { Output } from './console.js';
import { describeThrown, strayMessage, watchHandlers } from './errors.js';
import type { Post, Thrown } from './guest-events.js';
import { restoreInto } from './restore.js';
import { createAsk, installTagging, tag, tagClass, tagMethods, tagOf, type Accessor, type Tag } from './tags.js';
import { Timers } from './timers.js';
import { Variables } from './variables.js';

export { carriesObject, isSimpleCall } from './guest-events.js';

/** What the copier, in its own context, may ask about this one. */
export interface Subject {
  roots: Globals;
  /** The web's globals, once they are loaded. */
  web?: Globals;
  /** Their own `toString` methods. */
  printers?: Record<string, () => string>;
  variables: Variables;
  ask(closure: object): Accessor | null;
  tagOf(target: object): Tag | undefined;
}

export interface Guest {
  run(code: string, seed: number, hoisted: string[]): void;
  resolve(call: number, value: unknown): void;
  reject(call: number, failure: Failure): void;
  fire(timer: number): void;
  /** Asks to hear of every error caught from now on. */
  watchCatches(): void;
  /** Ends a cell. One that was stopped has no value, and can do nothing more. */
  finish(stopped: boolean): void;
  get(name: string): void;
  set(values: Globals): void;
  restore(state: SavedState): void;
}

const { defineProperty, keys } = Object;
/** Until its first call, a cell reads the clock in the same order as the shadow does. So many readings are passed on. */
const MAX_READINGS = 8;

export function install(
  config: SandboxConfig,
  services: Services,
  send: Post,
  block: Block<undefined>,
): { guest: Guest; subject: Subject; runtime: object } {
  /** A cell is running, and may be heard. */
  let open = false;
  /** It was stopped while it waited for a blocking tool. */
  let halted = false;
  let watching = false;
  let seed = 0;
  let draws = 0;
  let readings = 0;
  let value: unknown;

  const post: Post = (event) => open && send(event);
  const output: Output = new Output(
    () => loadScript(services, roots, 'inspect'),
    services.format,
    post,
    config.limits.outputChars,
  );
  const timers = new Timers(post);
  const calls: Calls = new Calls(
    config,
    post,
    (args) => urlsAsText(args, subject.web) as unknown[],
    (call) => {
      const outcome = open ? block(call) : undefined;
      if (!outcome) [open, halted] = [false, true];
      return outcome ?? { error: { name: 'AbortError', message: 'The cell was stopped.' } };
    },
  );

  const describe = (thrown: unknown): Thrown => describeThrown(thrown, (part) => output.print(part));

  const caught = (error: unknown): void => {
    // It must not carry on in a handler.
    if (halted) throw error;
    if (watching) post({ type: 'caught', message: strayMessage(error) });
  };

  const sendValue = (result: unknown): void => {
    try {
      send({ type: 'value', value: urlsAsText(result, subject.web) });
    } catch {
      send({ type: 'value', value: output.print(result) });
    }
  };

  watchClock((time) => !calls.madeAny && readings++ < MAX_READINGS && post({ type: 'reading', time }));
  installTagging();
  watchHandlers(caught);
  define(Math, 'random', { random: () => random(seed, draws++) }.random);
  const extras = {
    ...timers.globals(),
    console: output.console(services.now),
    structuredClone: (original: unknown) => services.clone([original])[0],
    performance: { now: () => services.now() },
  };
  const roots = installEnvironment(services, calls.tools, extras, (web) => {
    const printer = (name: string): (() => string) => (web[name] as ObjectConstructor).prototype.toString;
    subject.web = web;
    subject.printers = { URL: printer('URL'), URLSearchParams: printer('URLSearchParams') };
  });
  const variables = new Variables();
  const subject: Subject = { roots, variables, tagOf, ask: createAsk(), web: undefined, printers: undefined };

  const guest: Guest = {
    async run(code, cellSeed, hoisted) {
      open = true;
      halted = watching = false;
      seed = cellSeed;
      draws = readings = 0;
      output.reset();
      try {
        for (let i = 0; i < hoisted.length; i++) variables.hoist(hoisted[i]!);
        value = await (evaluate(code) as () => Promise<unknown>)();
        post({ type: 'ended', error: undefined });
      } catch (error) {
        if (open) post({ type: 'ended', error: describe(error) });
      }
    },
    resolve: (call, result) => calls.resolve(call, result),
    reject: (call, failure) => calls.reject(call, failure),
    fire(timer) {
      try {
        timers.fire(timer);
      } catch (error) {
        post({ type: 'ended', error: describe(error) });
      }
    },
    watchCatches: () => void (watching = true),
    finish(stopped) {
      const result = value;
      value = undefined;
      calls.abandon();
      timers.abandon();
      open = true;
      output.flush();
      open = false;
      if (!stopped && result !== undefined) sendValue(result);
    },
    get(name) {
      halted = false;
      sendValue(variables.names()[name] && variables.read(name)?.value);
    },
    set(values) {
      const names = keys(values);
      for (let i = 0; i < names.length; i++) variables.set(names[i]!, values[names[i]!]);
    },
    restore: (state) => restoreInto(variables, state, roots, services),
  };

  const runtime = {
    tag,
    tagClass,
    tagMethods,
    caught,
    declare: (name: string, access: () => unknown) => variables.declare(name, access),
    name: (declared: object, name: string) => defineProperty(declared, 'name', { value: name }),
    constant(): never {
      throw new TypeError('Assignment to constant variable.');
    },
    early([name]: string[]): never {
      throw new ReferenceError(`Cannot access '${name}' before initialization`);
    },
  };
  return { guest, subject, runtime: Object.freeze(runtime) };
}
