import { writeFile } from 'node:fs/promises';
import { format, parse } from 'node:path';
import { type Command, Option } from 'commander';
import { print } from '../output.js';
import { printable } from '../read-text.js';

interface Flags {
  output?: string;
  summary?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  program
    .command('trace')
    .description('make one self-contained HTML page of a trace, or of two side by side, or print a summary')
    .argument('<file>', 'a trace, as --trace records')
    .argument('[other]', 'a second trace, to show beside the first')
    .option('-o, --output <file>', "the page to write (default: the last trace's name, with .html)")
    .addOption(new Option('--summary', 'print where the time went and what would gain most').conflicts('output'))
    .addOption(new Option('--json', 'print the summary as JSON').implies({ summary: true }).conflicts('output'))
    .action((file: string, other: string | undefined, flags: Flags) => {
      if (!flags.summary) return writePage(other === undefined ? [file] : [file, other], flags.output);
      if (other !== undefined) throw new Error('--summary takes one trace');
      return printSummary(file, flags.json);
    });
}

async function writePage(files: string[], named: string | undefined): Promise<void> {
  const { readTrace, renderTracePage } = await import('../../trace/index.js');
  const { contentsOf } = await import('../../trace/record.js');
  const output = named ?? format({ ...parse(files.at(-1)!), base: undefined, ext: '.html' });
  const page = renderTracePage(await Promise.all(files.map(readTrace)));
  if (contentsOf(output) === 'trace') {
    throw new Error(`The page would overwrite the trace ${output}. Choose another name with --output.`);
  }
  await writeFile(output, page);
  print(printable(output));
}

async function printSummary(file: string, json = false): Promise<void> {
  const { readTrace } = await import('../../trace/index.js');
  const { summarize } = await import('../../trace/summary/index.js');
  const { summaryText } = await import('../../trace/summary/text.js');
  const summary = summarize(await readTrace(file));
  const rounded = (key: string, value: unknown): unknown =>
    typeof value === 'number' && /^ms$|Ms$/.test(key) ? Math.round(value * 10) / 10 : value;
  // What `printable` spells out in JSON is an escape for the same character.
  print(printable(json ? JSON.stringify(summary, rounded, 2) : summaryText(summary)));
}
