import { availableParallelism, cpus } from 'node:os';
import { Command, Option } from 'commander';
import type { LanguageName } from 'sptc';
import { LANGUAGE_NAMES } from '../../src/languages/index.js';

/** The command line that the benchmarks share: name filters, `--language` and `--json`. */
export function benchmarkCommand(name: string, description: string): Command {
  return new Command(`npm run ${name} --`)
    .description(description)
    .argument('[names...]', 'run only those whose name contains one of these')
    .addOption(new Option('--language <name>', 'run only this language').choices(LANGUAGE_NAMES))
    .option('--json', 'print the figures as JSON', false);
}

/** The items that the command's filters name, in its language. A filter that matches nothing ends the program. */
export function select<Item extends { name: string; language?: LanguageName }>(
  command: Command,
  all: readonly Item[],
): Item[] {
  const wanted = command.opts<{ language?: LanguageName }>().language;
  const items = all.filter(({ language = 'javascript' }) => language === (wanted ?? language));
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
