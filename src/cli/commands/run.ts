import { type Command, InvalidArgumentError } from 'commander';
import { addLanguageFlags, addSpeculationFlags, addToolsFlag, addTraceFlags, wholeNumber } from '../flags.js';
import type { RunFlags } from '../run/play.js';

export function register(program: Command): void {
  const command = program
    .command('run')
    .description('stream a cell as a model would write it, and draw when each call ran')
    .argument('<file>', 'the cell, in JavaScript, TypeScript, Python or bash')
    .option('--rate <n>', 'tokens per second, of four characters each; 0 for all at once', wholeNumber(0), 60)
    .option('--var <name=value>', "a string variable, or name=@file for a file's text; may repeat", addVariable)
    .option('--compare', 'run at `off` first, and compare the results and times')
    .option('--allow-writes', 'let --compare run tools that write, which it does twice')
    .option('--json', 'print one JSON object and no timeline');
  addLanguageFlags(command, "by the file's extension");
  addTraceFlags(addSpeculationFlags(addToolsFlag(command))).action(async (file: string, flags: RunFlags) => {
    const { run } = await import('../run/play.js');
    process.exitCode = await run(file, flags);
  });
}

function addVariable(text: string, earlier: RunFlags['var'] = []): RunFlags['var'] {
  const [, name, value] = /^([\p{ID_Start}$_][\p{ID_Continue}$]*)=(.*)$/su.exec(text) ?? [];
  if (name === undefined)
    throw new InvalidArgumentError('Expected name=value or name=@file, where the name is an identifier.');
  return [...earlier, [name, value!]];
}
