import { randomUUID } from 'node:crypto';
import type { JSONRPCClient } from 'json-rpc-2.0';
import { version } from '../../common/manifest.js';
import { createRepl, type Cell, type Repl, type Speculation, type Tool, type Tracer } from '../../index.js';
import { Callbacks } from './callbacks.js';
import { codecFor, type Codec } from './codecs.js';
import type { CreateParams, EventName, Handle, Method, Params } from './params.js';
import { presentEvent, presentResult } from './present.js';

export interface Connection {
  methods: { [Name in Method]: (params: Params[Name]) => unknown };
  /** Disposes every REPL, including any that is still being created. */
  close(): Promise<void>;
}

/** What `initialize` settles. */
interface Terms {
  codec: Codec;
  callbacks: Callbacks;
  declared: Map<string, Tool>;
}

function lookUp<Key, Value>(map: ReadonlyMap<Key, Value>, kind: string, key: Key): Value {
  const value = map.get(key);
  if (value === undefined) throw new TypeError(`There is no ${kind} ${JSON.stringify(key)}`);
  return value;
}

function fromBase64(text: string | undefined): Uint8Array | undefined {
  return text === undefined ? undefined : Buffer.from(text, 'base64');
}

function mapValues<From, To>(record: Record<string, From>, map: (value: From, name: string) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value, name)]));
}

/** One host's tools, REPLs and open cells. The REPLs share the tools' limits, and one scope unless they name another. */
export function createConnection(host: JSONRPCClient, trace: Tracer | undefined): Connection {
  const repls = new Map<Handle, { repl: Repl; listeners: (() => void)[] }>();
  /** The REPLs that are being created. One that is taken out of this meanwhile is disposed as soon as it exists. */
  const starting = new Map<Handle, object>();
  const cells = new Map<Handle, { cell: Cell; owner: Handle }>();
  /** The resumed cells that the host has named, so that it can abort them. */
  const resuming = new Map<Handle, AbortController>();
  /** The tools that were declared with a REPL, by their keys. */
  const keyed = new Map<string, Tool>();
  const scope = randomUUID();
  let settled: Terms | undefined;
  let lastId = 0;

  const replOf = (id: Handle): Repl => lookUp(repls, 'REPL', id).repl;
  const cellOf = (id: Handle): Cell => lookUp(cells, 'open cell', id).cell;

  function terms(): Terms {
    if (!settled) throw new TypeError('Call initialize first');
    return settled;
  }

  function initialize({ protocolVersion, tools = {} }: Params['initialize']): unknown {
    const codec = codecFor(protocolVersion);
    if (settled) throw new TypeError('initialize has been called already');
    const callbacks = new Callbacks(host, codec);
    const declared = new Map(Object.entries(tools).map(([name, traits]) => [name, callbacks.tool(name, traits)]));
    settled = { codec, callbacks, declared };
    return { protocolVersion, version };
  }

  function toolsFor(wanted: CreateParams['tools']): Record<string, Tool> {
    const { declared, callbacks } = terms();
    if (!wanted) return Object.fromEntries(declared);
    if (Array.isArray(wanted)) return Object.fromEntries(wanted.map((name) => [name, lookUp(declared, 'tool', name)]));
    return mapValues(wanted, ({ key, ...traits }, name) => {
      if (key === undefined) return callbacks.tool(name, traits);
      if (!keyed.has(key)) keyed.set(key, callbacks.tool(name, traits));
      return keyed.get(key)!;
    });
  }

  async function create(params: CreateParams): Promise<unknown> {
    const { repl: id = ++lastId, tools, authorize, events = [], snapshot, parent, variables, ...options } = params;
    const { codec, callbacks } = terms();
    if (repls.has(id) || starting.has(id)) throw new TypeError(`There is a REPL ${JSON.stringify(id)} already`);
    const creating = callbacks.from({ repl: id, language: options.language }, () =>
      createRepl({
        // A child is in its parent's scope, which need not be the host's.
        ...(parent === undefined ? { scope } : { parent: lookUp(callbacks.executing, 'running call', parent) }),
        ...options,
        variables: variables && mapValues(variables, (json) => codec.decode(json, options.language)),
        tools: toolsFor(tools),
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
    repls.set(id, { repl, listeners: [] });
    listen(id, events);
    return { repl: id, description: repl.describe() };
  }

  function listen(id: Handle, events: EventName[]): void {
    const entry = lookUp(repls, 'REPL', id);
    for (const remove of entry.listeners) remove();
    entry.listeners = [...new Set(events)].map((name) =>
      entry.repl.on(name, (event) => {
        host.notify('repl/event', { repl: id, name, event: presentEvent(name, event, terms().codec) });
      }),
    );
  }

  function openCell(owner: Handle, id: Handle | undefined, speculation: Speculation | undefined): Cell {
    const repl = replOf(owner);
    return terms().callbacks.from({ repl: owner, cell: id, language: repl.language }, () => repl.cell({ speculation }));
  }

  function open({ repl, cell, speculation }: Params['cell/open']): unknown {
    const id = cell ?? ++lastId;
    if (cells.has(id)) throw new TypeError(`There is an open cell ${JSON.stringify(id)} already`);
    cells.set(id, { cell: openCell(repl, id, speculation), owner: repl });
    return { cell: id };
  }

  async function resume({ repl: owner, cell, speculation, suspended }: Params['repl/resume']): Promise<unknown> {
    const { callbacks, codec } = terms();
    const repl = replOf(owner);
    const id = cell ?? ++lastId;
    if (cells.has(id) || resuming.has(id)) throw new TypeError(`There is an open cell ${JSON.stringify(id)} already`);
    const controller = new AbortController();
    const options = { signal: controller.signal, speculation, suspended: fromBase64(suspended) };
    resuming.set(id, controller);
    const running = callbacks.from({ repl: owner, cell, language: repl.language }, () => repl.resume(options));
    return presentResult(await running.finally(() => resuming.delete(id)), codec);
  }

  async function dispose(id: Handle): Promise<void> {
    if (starting.delete(id)) return;
    const repl = replOf(id);
    repls.delete(id);
    for (const [cell, { owner }] of cells) if (owner === id) cells.delete(cell);
    await repl.dispose();
  }

  return {
    methods: {
      initialize,
      'tool/forget': ({ key }) => void keyed.delete(key),
      'tool/report': ({ call, amounts }) => lookUp(terms().callbacks.executing, 'running call', call).report(amounts),
      'repl/create': create,
      async 'repl/run'({ repl, source, speculation }) {
        return presentResult(await openCell(repl, undefined, speculation).run({ source }), terms().codec);
      },
      'repl/resume': resume,
      'repl/get': async ({ repl, name }) => terms().codec.encodeVariable(await replOf(repl).get(name)),
      'repl/set': ({ repl, name, value }) => replOf(repl).set(name, terms().codec.decode(value, replOf(repl).language)),
      'repl/listen': ({ repl, events }) => listen(repl, events),
      'repl/invalidate': ({ repl, resources }) => replOf(repl).invalidate(resources),
      'repl/snapshot': async ({ repl }) => Buffer.from(await replOf(repl).snapshot()).toString('base64'),
      'repl/dispose': ({ repl }) => dispose(repl),
      'cell/open': open,
      'cell/write': ({ cell, text }) => cellOf(cell).write(text),
      'cell/end': ({ cell }) => cellOf(cell).end(),
      async 'cell/run'({ cell, source }) {
        const result = await cellOf(cell).run({ source });
        cells.delete(cell);
        return presentResult(result, terms().codec);
      },
      // An abort may cross with the cell's result, so one for a cell that is gone is no error.
      'cell/abort'({ cell, keep }) {
        cells.get(cell)?.cell.abort();
        resuming.get(cell)?.abort();
        if (!keep) cells.delete(cell);
      },
    },
    async close() {
      await Promise.all([...starting.keys(), ...repls.keys()].map(dispose));
    },
  };
}
