import { createStreamedCells, type StreamedCells } from '../../streaming/streamed-cells.js';
import { createRepl, type Repl, type ReplOptions, type Tool } from '../../index.js';

type Tools = Readonly<Record<string, Tool>>;

export interface Opened {
  repl: Repl;
  cells: StreamedCells;
}

/** The REPL of a pi session. It starts when it is first needed, and then follows pi's tools. */
export class ReplSession {
  opened: Opened | undefined;

  async withTools(tools: Tools, options: ReplOptions): Promise<Opened> {
    if (!this.opened) {
      const repl = await createRepl({ ...options, tools });
      return (this.opened = { repl, cells: createStreamedCells(repl) });
    }
    const { repl } = this.opened;
    const gone = Object.keys(repl.tools).filter((name) => !Object.hasOwn(tools, name));
    const changed = Object.entries(tools).filter(([name, tool]) => repl.tools[name] !== tool);
    const changes = [...gone.map((name) => [name, null] as const), ...changed];
    if (changes.length > 0) await repl.setTools(Object.fromEntries(changes));
    return this.opened;
  }

  async close(): Promise<void> {
    await this.opened?.repl.dispose();
    this.opened = undefined;
  }
}
