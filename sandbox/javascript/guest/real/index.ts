// The runtime inside the real isolate. The process drives it through the `Guest` methods, each under a time limit,
// and it answers through `post`, because a stray rejection would replace any return value.
import type { Failure, SandboxConfig, ToolShape } from '../../../process/protocol.js';
import { TapedClock, type Taping } from '../../../process/taped-clock.js';
import {
  define,
  evaluate,
  global,
  installEnvironment,
  loadScript,
  type Globals,
  type Services,
} from '../environment.js';
import { random } from '../../../process/random.js';
import { urlsAsText } from '../urls.js';
import { Calls, type Block } from './calls.js';
import { watchClock } from './clock.js';
import { Output } from './console.js';
import { describeThrown } from './errors.js';
import type { GuestEvent, Post, Thrown } from './guest-events.js';
import { Handlers } from './handlers.js';
import { Restoration, type RestoreStep } from './restore.js';
import {
  createAsk,
  installTagging,
  tag,
  tagClass,
  tagMethods,
  tagOf,
  fieldKey,
  hasPrivates,
  keepReader,
  readerOf,
  type PrivateReader,
  type Accessor,
  type Tag,
} from './tags.js';
import { Timers } from './timers.js';
import { Toolbox } from './toolbox.js';
import { watchPromiseUses } from './unawaited.js';
import { Variables } from './variables.js';

export { carriesObject, isSimpleCall } from './guest-events.js';

/** What the copier, in its own context, may ask about this one. */
export interface Subject {
  roots: Globals;
  /** The web's globals, once they are loaded. */
  web?: Globals;
  /** Their own `toString` methods. */
  printers?: Record<string, () => string>;
  /** Set by the copier, which has to see the web's globals before a program can change them. */
  onWeb?(web: Globals): void;
  variables: Variables;
  toolbox: Toolbox;
  hasPrivates(): boolean;
  readerOf(owner: object): PrivateReader | undefined;
  ask(closure: object): Accessor | null;
  tagOf(target: object): Tag | undefined;
}

export interface Guest {
  run(code: string, seed: number, hoisted: string[], taping: Taping): void;
  resolve(call: number, value: unknown): void;
  reject(call: number, failure: Failure): void;
  fire(timer: number): void;
  /** Asks to hear of every error caught from now on. */
  watchCatches(): void;
  /** Tells the tape of the latest clock readings. */
  flushClock(): void;
  /** Sends the cell's value, where that is an object. */
  deliver(): void;
  /** Ends a cell, which can do nothing more. One that failed has no value. */
  finish(failed: boolean): void;
  /** Sends a variable's value, or throws if it cannot be copied. */
  get(name: string): void;
  set(values: Globals): void;
  setTools(tools: ToolShape[]): void;
  /** The last step sends, as a value, the variables of which a part could not be made again. */
  restore(step: RestoreStep): void;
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
  /** The host has asked for a variable since the last cell, which runs its getters. */
  let getting = false;
  /** What those getters printed. It comes with the next cell. */
  let unheard = '';
  /** The cell may be doing again what it did before it was suspended. What it printed then has been seen. */
  let replaying = false;
  /** It has not waited since the process last said so. */
  let stillReplaying = false;
  let seed = 0;
  let draws = 0;
  let readings = 0;
  let hasReadClock = false;
  let value: unknown;
  let restoration: Restoration | undefined;

  const post: Post = (event) => open && send(event);
  const ask = (event: GuestEvent): unknown => (open ? (block(event) as { value: unknown })?.value : undefined);
  const output: Output = new Output(
    () => loadScript(services, roots, 'inspect'),
    services.format,
    (event) => (getting && event.type === 'output' ? (unheard += event.text) : post(event)),
    config.limits,
    () => (replaying &&= stillReplaying ||= ask({ type: 'replaying' }) === true),
  );
  const clock = new TapedClock({
    record: (time, count) => post({ type: 'clock-run', time, count }),
    next: () => ask({ type: 'next-clock-run' }) as [number, number] | undefined,
  });
  const timers = new Timers(post);
  const handlers = new Handlers(post, () => halted);
  const calls: Calls = new Calls(
    config,
    post,
    handlers,
    (args) => {
      if (getting) throw new Error('A getter tried to call a tool, which only a cell can do.');
      return urlsAsText(args, subject.web) as unknown[];
    },
    (call) => {
      clock.flush();
      stillReplaying = false;
      const outcome = open ? block(call) : undefined;
      if (!outcome) [open, halted] = [false, true];
      return outcome ?? { error: { name: 'AbortError', message: 'The cell was stopped.' } };
    },
  );

  const describe = (thrown: unknown): Thrown =>
    describeThrown(thrown, (part) => output.print(part), config.limits.outputChars);

  const deliver = (): void => {
    stillReplaying = false;
    const result = value;
    value = undefined;
    if (result === undefined) return;
    try {
      send({ type: 'value', value: urlsAsText(result, subject.web) });
    } catch {
      send({
        type: 'value',
        value: output.print(result, {
          depth: config.limits.valueDepth,
          maxArrayLength: config.limits.valueItems,
          maxStringLength: null,
        }),
      });
    }
  };

  const noteReading = (time?: number): void => {
    const shared = time !== undefined && !calls.madeAny && readings++ < MAX_READINGS;
    if (shared || !hasReadClock) post({ type: 'reading', time: shared ? time : undefined });
    hasReadClock = true;
  };

  watchClock((time) => clock.read(time), noteReading);
  const resetPromiseUses = watchPromiseUses(post);
  installTagging();
  handlers.install();
  define(Math, 'random', { random: () => random(seed, draws++) }.random);
  const extras = {
    ...timers.globals(),
    console: output.console(services.now),
    structuredClone: (original: unknown) => services.clone([original])[0],
    performance: { now: () => (noteReading(), services.now()) },
  };
  const toolbox = new Toolbox(calls, config.formerTools);
  const roots = installEnvironment(services, toolbox, extras, (web) => {
    const printer = (name: string): (() => string) => (web[name] as ObjectConstructor).prototype.toString;
    subject.web = web;
    subject.onWeb?.(web);
    subject.printers = { URL: printer('URL'), URLSearchParams: printer('URLSearchParams') };
  });
  const variables = new Variables();
  toolbox.set(config.tools, variables);
  const subject: Subject = {
    roots,
    variables,
    toolbox,
    tagOf,
    hasPrivates,
    readerOf,
    ask: createAsk(),
    onWeb: undefined,
    web: undefined,
    printers: undefined,
  };

  const guest: Guest = {
    async run(code, cellSeed, hoisted, taping) {
      open = true;
      replaying = taping === 'replay';
      clock.start(taping);
      halted = getting = hasReadClock = false;
      handlers.watch(false);
      resetPromiseUses();
      seed = cellSeed;
      draws = readings = 0;
      output.reset();
      if (unheard) output.write(unheard);
      unheard = '';
      try {
        for (let i = 0; i < hoisted.length; i++) variables.hoist(hoisted[i]!);
        value = await (evaluate(code) as () => Promise<unknown>)();
        post({ type: 'ended', error: undefined, holdsObject: typeof value === 'object' && value !== null });
      } catch (error) {
        if (!open) return;
        handlers.caught(error);
        post({ type: 'ended', error: describe(error) });
      }
    },
    resolve(call, result) {
      stillReplaying = false;
      calls.resolve(call, result);
    },
    reject(call, failure) {
      stillReplaying = false;
      calls.reject(call, failure);
    },
    fire(timer) {
      stillReplaying = false;
      try {
        timers.fire(timer);
      } catch (error) {
        post({ type: 'ended', error: describe(error) });
      }
    },
    watchCatches: () => handlers.watch(true),
    flushClock: () => clock.flush(),
    deliver,
    finish(failed) {
      if (failed) value = undefined;
      calls.abandon();
      timers.abandon();
      open = true;
      output.flush();
      clock.flush();
      clock.start('off');
      open = replaying = false;
      deliver();
    },
    get(name) {
      halted = false;
      getting = true;
      const property = variables.names()[name] ? variables.read(name) : undefined;
      const found: unknown = property?.get ? global[name] : property?.value;
      send({ type: 'value', value: urlsAsText(found, subject.web) });
    },
    set(values) {
      const names = keys(values);
      for (let i = 0; i < names.length; i++) variables.set(names[i]!, values[names[i]!]);
    },
    setTools: (tools) => toolbox.set(tools, variables),
    restore(step) {
      const damaged = (restoration ??= new Restoration(variables, roots, services)).take(step);
      if (!damaged) return;
      restoration = undefined;
      send({ type: 'value', value: damaged });
    },
  };

  const runtime = {
    tag,
    tagClass,
    tagMethods,
    fieldKey,
    reader: keepReader,
    caught: handlers.caught,
    handler: handlers.wrap,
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
