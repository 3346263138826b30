import { randomUUID } from 'node:crypto';
import type { JSONRPCClient } from 'json-rpc-2.0';
import { version } from '../../common/manifest.js';
import { createRepl, type Repl, type Tracer } from '../../index.js';
import { Callbacks } from './callbacks.js';
import { cellMethods } from './cell-methods.js';
import { codecFor } from './codecs.js';
import { DeclaredTools } from './declared-tools.js';
import { forwardEvents } from './listening.js';
import { lookUp, mapValues } from '../../common/maps.js';
import type { Outbox } from './outbox.js';
import type { CreateParams, Handle, Methods, Params } from './params.js';
import { fromBase64, toBase64 } from './present.js';
import type { Served, Terms } from './served.js';
import { Turns } from './turns.js';

export interface Connection {
  methods: Methods;
  /** Disposes every REPL, including any that is still being created. */
  close(): Promise<void>;
}

/** One host's tools, REPLs and open cells. The REPLs share the tools' limits, and one scope unless they name another. */
export function createConnection(host: JSONRPCClient, outbox: Outbox, trace: Tracer | undefined): Connection {
  const repls = new Map<Handle, Served>();
  /** The REPLs that are being created. One that is taken out of this meanwhile is disposed as soon as it exists. */
  const starting = new Map<Handle, object>();
  const scope = randomUUID();
  let settled: Terms | undefined;
  let lastId = 0;

  const nextId = (): number => ++lastId;
  const servedAs = (id: Handle): Served => lookUp(repls, 'REPL', id);
  const cells = cellMethods(servedAs, nextId);

  function terms(): Terms {
    if (!settled) throw new TypeError('Call initialize first');
    return settled;
  }

  function initialize({ protocolVersion, tools = {} }: Params['initialize']): unknown {
    const codec = codecFor(protocolVersion);
    if (settled) throw new TypeError('initialize has been called already');
    const callbacks = new Callbacks(host, outbox, codec);
    settled = { codec, callbacks, declared: new DeclaredTools(callbacks, tools) };
    return { protocolVersion, version };
  }

  async function create(params: CreateParams): Promise<unknown> {
    const { repl: id = nextId(), tools, authorize, events = [], snapshot, parent, variables, ...options } = params;
    const { codec, callbacks, declared } = terms();
    if (repls.has(id) || starting.has(id)) throw new TypeError(`There is a REPL ${JSON.stringify(id)} already`);
    const creating = callbacks.from({ repl: id, language: options.language }, () =>
      createRepl({
        // A child is in its parent's scope, which need not be the host's.
        ...(parent === undefined ? { scope } : { parent: lookUp(callbacks.executing, 'running call', parent) }),
        ...options,
        variables: variables && mapValues(variables, (json) => codec.decode(json, options.language)),
        tools: declared.choose(tools),
        authorize: authorize ? (call) => callbacks.authorize(call) : undefined,
        snapshot: fromBase64(snapshot),
        trace,
      }),
    );
    starting.set(id, creating);
    let wanted = false;
    const repl = await creating.finally(() => (wanted = starting.get(id) === creating && starting.delete(id)));
    if (!wanted) {
      await repl.dispose();
      throw new Error('The REPL was disposed while it started');
    }
    const listen = forwardEvents(id, repl, outbox, codec);
    repls.set(id, { ...terms(), repl, listen, turns: new Turns(outbox) });
    listen(events);
    return { repl: id, description: repl.describe() };
  }

  function inTurn<Result>(id: Handle, work: (repl: Repl) => Promise<Result>): Promise<Result> {
    const { repl, turns } = servedAs(id);
    return turns.take(() => work(repl));
  }

  function set({ repl: id, name, value }: Params['repl/set']): Promise<void> {
    return inTurn(id, (repl) => repl.set(name, terms().codec.decode(value, repl.language)));
  }

  function setTools({ repl: id, tools }: Params['repl/setTools']): Promise<unknown> {
    const changes = mapValues(tools, (declaration, name) => declaration && terms().declared.declare(name, declaration));
    return inTurn(id, (repl) => repl.setTools(changes).then(() => ({ description: repl.describe() })));
  }

  /** Progress may cross with the end of its call, so that of a call which is gone is no error. */
  function progress({ call, data }: Params['tool/progress']): void {
    const { callbacks, codec } = terms();
    callbacks.executing.get(call)?.progress(codec.decode(data, undefined));
  }

  async function dispose(id: Handle): Promise<void> {
    if (starting.delete(id)) return;
    const { repl } = servedAs(id);
    repls.delete(id);
    cells.forget(id);
    await repl.dispose();
  }

  return {
    methods: {
      initialize,
      'tool/forget': ({ key }) => settled?.declared.forget(key),
      'tool/report': ({ call, amounts }) => lookUp(terms().callbacks.executing, 'running call', call).report(amounts),
      'tool/progress': progress,
      'repl/create': create,
      'repl/get': ({ repl, name }) => inTurn(repl, async (one) => terms().codec.encodeVariable(await one.get(name))),
      'repl/set': set,
      'repl/setTools': setTools,
      'repl/listen': ({ repl, events }) => servedAs(repl).listen(events),
      'repl/invalidate': ({ repl, resources }) => servedAs(repl).repl.invalidate(resources),
      'repl/snapshot': ({ repl }) => inTurn(repl, async (one) => toBase64(await one.snapshot())),
      'repl/dispose': ({ repl }) => dispose(repl),
      ...cells.methods,
    },
    async close() {
      await Promise.all([...starting.keys(), ...repls.keys()].map(dispose));
    },
  };
}
