import { availableParallelism, cpus } from 'node:os';
import { Command } from 'commander';

/** The command line that the benchmarks share: name filters and `--json`. */
export function benchmarkCommand(name: string, description: string): Command {
  return new Command(`npm run ${name} --`)
    .description(description)
    .argument('[names...]', 'run only those whose name contains one of these')
    .option('--json', 'print the figures as JSON', false);
}

/** The items that the command's filters name. A filter that matches nothing ends the program. */
export function select<Item extends { name: string }>(command: Command, items: readonly Item[]): Item[] {
  const filters = command.args;
  const unmatched = filters.find((filter) => !items.some(({ name }) => name.includes(filter)));
  if (unmatched !== undefined) {
    command.error(`error: no name contains "${unmatched}". The names are: ${items.map(({ name }) => name).join(', ')}`);
  }
  return items.filter(({ name }) => filters.length === 0 || filters.some((filter) => name.includes(filter)));
}

export function describeMachine(): string {
  return `Node ${process.versions.node}, ${availableParallelism()} cores, ${cpus()[0]?.model.trim() ?? process.arch}`;
}

/** Prints rows as they come. A negative width aligns its column to the left. */
export function table(widths: readonly number[]): (...cells: (string | number)[]) => void {
  return (...cells) => {
    const padded = cells.map((cell, column) => {
      const width = widths[column] ?? 0;
      return width < 0 ? `${cell}`.padEnd(-width) : `${cell}`.padStart(width);
    });
    console.log(padded.join('  ').trimEnd());
  };
}
