import { randomUUID } from 'node:crypto';
import type { JSONRPCClient } from 'json-rpc-2.0';
import { toJsonOrText } from '../../common/json.js';
import { version } from '../../common/manifest.js';
import {
  createRepl,
  formatResult,
  type Cell,
  type CellResult,
  type Repl,
  type Tool,
  type Tracer,
} from '../../index.js';
import { hostAuthorizes, hostTool } from './callbacks.js';
import { PROTOCOL_VERSION, type CreateParams, type Method, type Params } from './params.js';

export interface Connection {
  methods: { [Name in Method]: (params: Params[Name]) => unknown };
  /** Disposes every REPL, including any that is still being created. */
  close(): Promise<void>;
}

function lookUp<Key, Value>(map: ReadonlyMap<Key, Value>, kind: string, key: Key): Value {
  const value = map.get(key);
  if (value === undefined) throw new TypeError(`There is no ${kind} ${JSON.stringify(key)}`);
  return value;
}

function present(result: CellResult): unknown {
  const { value, error } = result;
  const writes = error?.writes?.map(toJsonOrText);
  return { ...result, value: toJsonOrText(value), error: error && { ...error, writes }, text: formatResult(result) };
}

/** One host's tools, REPLs and open cells. The REPLs share the tools' limits, and one scope unless they name another. */
export function createConnection(host: JSONRPCClient, trace: Tracer | undefined): Connection {
  const repls = new Map<number, Repl>();
  const cells = new Map<number, { cell: Cell; owner: number }>();
  const scope = randomUUID();
  let declared: Map<string, Tool> | undefined;
  let lastId = 0;
  let closed = false;

  const replOf = (id: number): Repl => lookUp(repls, 'REPL', id);
  const cellOf = (id: number): Cell => lookUp(cells, 'open cell', id).cell;

  function initialize({ protocolVersion, tools = {} }: Params['initialize']): unknown {
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new TypeError(`This server speaks protocol version ${PROTOCOL_VERSION}, not ${protocolVersion}`);
    }
    if (declared) throw new TypeError('initialize has been called already');
    declared = new Map(Object.entries(tools).map(([name, declaration]) => [name, hostTool(host, name, declaration)]));
    return { protocolVersion, version };
  }

  async function create({ tools: names, authorize, events, snapshot, ...options }: CreateParams): Promise<unknown> {
    const all = declared;
    if (!all) throw new TypeError('Call initialize first');
    const repl = await createRepl({
      scope,
      ...options,
      tools: Object.fromEntries(names?.map((name) => [name, lookUp(all, 'tool', name)]) ?? all),
      authorize: authorize ? (call) => hostAuthorizes(host, call) : undefined,
      snapshot: snapshot === undefined ? undefined : Buffer.from(snapshot, 'base64'),
      trace,
    });
    if (closed) return repl.dispose();
    const id = ++lastId;
    repls.set(id, repl);
    for (const name of new Set(events)) {
      repl.on(name, (event) => host.notify('repl/event', { repl: id, name, event: toJsonOrText(event) }));
    }
    return { repl: id, description: repl.describe() };
  }

  function dispose(id: number): Promise<void> {
    const repl = replOf(id);
    repls.delete(id);
    for (const [cell, { owner }] of cells) if (owner === id) cells.delete(cell);
    return repl.dispose();
  }

  return {
    methods: {
      initialize,
      'repl/create': create,
      'repl/run': async ({ repl, source, speculation }) => present(await replOf(repl).run(source, { speculation })),
      'repl/get': async ({ repl, name }) => toJsonOrText(await replOf(repl).get(name)),
      'repl/set': ({ repl, name, value }) => replOf(repl).set(name, value),
      'repl/invalidate': ({ repl, resources }) => replOf(repl).invalidate(resources),
      'repl/snapshot': async ({ repl }) => Buffer.from(await replOf(repl).snapshot()).toString('base64'),
      'repl/dispose': ({ repl }) => dispose(repl),
      'cell/open'({ repl, speculation }) {
        cells.set(++lastId, { cell: replOf(repl).cell({ speculation }), owner: repl });
        return { cell: lastId };
      },
      'cell/write': ({ cell, text }) => cellOf(cell).write(text),
      'cell/end': ({ cell }) => cellOf(cell).end(),
      async 'cell/run'({ cell, source }) {
        const result = await cellOf(cell).run({ source });
        cells.delete(cell);
        return present(result);
      },
      // An abort may cross with the cell's result, so one for a cell that is gone is no error.
      'cell/abort'({ cell }) {
        cells.get(cell)?.cell.abort();
        cells.delete(cell);
      },
    },
    async close() {
      closed = true;
      await Promise.all([...repls.keys()].map(dispose));
    },
  };
}
