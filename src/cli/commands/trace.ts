import { writeFile } from 'node:fs/promises';
import { format, parse, resolve } from 'node:path';
import type { Command } from 'commander';
import { printable } from '../read-text.js';

export function register(program: Command): void {
  program
    .command('trace')
    .description('make one self-contained HTML page of a trace, or of two side by side')
    .argument('<file>', 'a trace, as --trace records')
    .argument('[other]', 'a second trace, to show beside the first')
    .option('-o, --output <file>', "the page to write (default: the last trace's name, with .html)")
    .action(async (file: string, other: string | undefined, flags: { output?: string }) => {
      const { readTrace, renderTracePage } = await import('../../trace/index.js');
      const files = other === undefined ? [file] : [file, other];
      const output = flags.output ?? format({ ...parse(other ?? file), base: undefined, ext: '.html' });
      if (files.some((input) => resolve(input) === resolve(output))) {
        throw new Error(`The page would overwrite the trace ${output}. Choose another name with --output.`);
      }
      await writeFile(output, renderTracePage(await Promise.all(files.map(readTrace))));
      console.log(printable(output));
    });
}
