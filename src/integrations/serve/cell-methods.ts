// The methods that open, feed and run cells.
import type { Cell, Speculation } from '../../index.js';
import { lookUp } from '../../common/maps.js';
import type { Handle, Method, Methods, Params } from './params.js';
import { fromBase64, presentResult } from './present.js';
import type { Served } from './served.js';

interface CellMethods {
  methods: Pick<Methods, Extract<Method, `cell/${string}` | 'repl/run' | 'repl/resume'>>;
  /** A REPL has been disposed. */
  forget(owner: Handle): void;
}

interface Opened {
  cell: Cell;
  owner: Handle;
  controller: AbortController;
}

export function cellMethods(servedAs: (repl: Handle) => Served, nextId: () => number): CellMethods {
  const cells = new Map<Handle, Opened>();
  /** The resumed cells that the host has named, so that it can abort them. */
  const resuming = new Map<Handle, AbortController>();

  const openedAs = (id: Handle): Opened => lookUp(cells, 'open cell', id);

  function freeId(id: Handle = nextId()): Handle {
    if (cells.has(id) || resuming.has(id)) throw new TypeError(`There is an open cell ${JSON.stringify(id)} already`);
    return id;
  }

  function openCell(owner: Handle, id: Handle | undefined, speculation: Speculation | undefined): Opened {
    const { repl, callbacks } = servedAs(owner);
    const cell = callbacks.from({ repl: owner, cell: id, language: repl.language }, () => repl.cell({ speculation }));
    return { cell, owner, controller: new AbortController() };
  }

  function open({ repl, cell, speculation }: Params['cell/open']): unknown {
    const id = freeId(cell);
    cells.set(id, openCell(repl, id, speculation));
    return { cell: id };
  }

  function run({ cell, owner, controller }: Opened, source: string | undefined): Promise<unknown> {
    const { turns, codec } = servedAs(owner);
    return turns.take(async () => presentResult(await cell.run({ source }), codec), controller.signal);
  }

  function resume({ repl: owner, cell, speculation, suspended }: Params['repl/resume']): Promise<unknown> {
    const { repl, turns, callbacks, codec } = servedAs(owner);
    const id = freeId(cell);
    const controller = new AbortController();
    const options = { signal: controller.signal, speculation, suspended: fromBase64(suspended) };
    const origin = { repl: owner, cell, language: repl.language };
    const work = async (): Promise<unknown> =>
      presentResult(await callbacks.from(origin, () => repl.resume(options)), codec);
    resuming.set(id, controller);
    return turns.take(work, controller.signal).finally(() => resuming.delete(id));
  }

  /** An abort may cross with the cell's result, so one for a cell that is gone is no error. */
  function abort({ cell: id, keep }: Params['cell/abort']): void {
    const opened = cells.get(id);
    opened?.cell.abort();
    (opened?.controller ?? resuming.get(id))?.abort();
    if (!keep) cells.delete(id);
  }

  return {
    methods: {
      'repl/run': ({ repl, source, speculation }) => run(openCell(repl, undefined, speculation), source),
      'repl/resume': resume,
      'cell/open': open,
      'cell/write': ({ cell, text }) => openedAs(cell).cell.write(text),
      'cell/end': ({ cell }) => openedAs(cell).cell.end(),
      async 'cell/run'({ cell, source }) {
        const result = await run(openedAs(cell), source);
        cells.delete(cell);
        return result;
      },
      'cell/abort': abort,
    },
    forget(repl) {
      for (const [id, { owner }] of cells) if (owner === repl) cells.delete(id);
    },
  };
}
