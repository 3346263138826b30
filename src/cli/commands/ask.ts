import { type Command, Option } from 'commander';
import { parseTemperature } from '../ask/endpoint.js';
import type { AskFlags } from '../ask/answer.js';
import { addLanguageFlags, addSpeculationFlags, addToolsFlag, addTraceFlags, wholeNumber } from '../flags.js';

export function register(program: Command): void {
  const command = program
    .command('ask')
    .description('answer a question with a recursive agent, on any OpenAI-compatible endpoint')
    .argument('<question>')
    .option('--context <file>', 'a UTF-8 file that becomes the variable `context`')
    .addOption(
      new Option('--base-url <url>', 'the endpoint, such as http://localhost:8000/v1; its key goes in OPENAI_API_KEY')
        .env('OPENAI_BASE_URL')
        .makeOptionMandatory(),
    )
    .requiredOption('--model <name>', 'the model that writes the cells')
    .option('--sub-model <name>', 'the model behind llm_query (default: --model)')
    .option('--temperature <t>', "for both models (default: the server's)", parseTemperature)
    .addOption(
      new Option(
        '--think-tags <mode>',
        "opened: the model's template puts <think> in the prompt; off: such tags are plain text",
      ).choices(['opened', 'off']),
    )
    .option('--root <dir>', 'add tools that read and change the files in this folder')
    .option('--read-only', 'with --root: leave out the tools that change files')
    .addOption(
      new Option('--shell', 'with --root: add a shell, which is not confined to the folder').conflicts('readOnly'),
    )
    .option('--max-depth <n>', 'levels of child agents (default: 1)', wholeNumber(0))
    .option('--max-turns <n>', 'replies that each agent may write (default: 20)', wholeNumber(1))
    .option('--max-calls <n>', 'sub-calls in all (default: 1000)', wholeNumber(0))
    .option('--concurrency <n>', 'sub-model calls at once (default: 16)', wholeNumber(1))
    .option('--quiet', 'print only the answer');
  addTraceFlags(addSpeculationFlags(addToolsFlag(addLanguageFlags(command)))).action(
    async (question: string, flags: AskFlags) => {
      const { runAsk } = await import('../ask/answer.js');
      await runAsk(question, flags);
    },
  );
}
