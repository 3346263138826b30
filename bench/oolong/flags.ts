import { Command, InvalidArgumentError, Option } from 'commander';
import { parseTemperature } from '../../src/cli/ask/endpoint.js';
import { wholeNumber } from '../../src/cli/flags.js';
import type { LanguageName, SpeculationLevel } from '../../src/index.js';
import { LANGUAGE_NAMES } from '../../src/languages/index.js';
import { LEVELS } from './run.js';
import { FULL } from './simulated/scenarios.js';
import { stylesOf } from './simulated/styles.js';

export interface Flags {
  language: LanguageName;
  data?: string;
  seed: number;
  tasks?: string[];
  levels?: SpeculationLevel[];
  temperature?: number;
  repeats?: number;
  concurrency?: number;
  json?: boolean;
  jobs: number;
  quick?: boolean;
  styles?: string[];
  scenarios?: string[];
  writeDocs?: boolean;
  baseUrl?: string;
  model?: string;
  subModel?: string;
  record: string;
  replay?: string;
}

const SIMULATED = ['quick', 'styles', 'scenarios', 'writeDocs'];

function list(flag: string, choices: readonly string[]): Option {
  return new Option(`${flag} <list>`, `some of: ${choices.join(', ')}`).argParser((text) => {
    const items = text.split(',');
    if (items.every((item) => choices.includes(item))) return choices.filter((choice) => items.includes(choice));
    throw new InvalidArgumentError(`Expected some of ${choices.join(',')}.`);
  });
}

export function parseFlags(): Flags {
  return new Command('npm run bench:oolong --')
    .description('What speculation gains a recursive agent on OOLONG. See docs/oolong.md.')
    .addOption(new Option('--language <name>', 'of the cells').choices(LANGUAGE_NAMES).default('javascript'))
    .option('--data <dir>', 'real OOLONG tasks, in place of generated ones')
    .option('--seed <n>', 'for the generated tasks', wholeNumber(0), 1)
    .option('--tasks <list>', 'only tasks with one of these ids, families or sizes', (text) => text.split(','))
    .addOption(list('--levels', LEVELS))
    .option('--temperature <t>', "(default: 0 live, or the scenario's)", parseTemperature)
    .option('--repeats <n>', "(default: 5 live, or the scenario's)", wholeNumber(1))
    .option('--concurrency <n>', "runs that share the server (default: 4 live, or the scenario's)", wholeNumber(1))
    .option('--jobs <n>', 'simulated or replayed servers at once', wholeNumber(1), 8)
    .option('--json', 'print every run and summary as JSON')
    .optionsGroup('Simulated server (the default):')
    .addOption(
      new Option('--quick', 'each style once at each level, at 32K, with 14 jobs')
        .conflicts('scenarios')
        .implies({ jobs: 14 }),
    )
    .addOption(list('--styles', [...new Set(LANGUAGE_NAMES.flatMap(stylesOf))]))
    .addOption(
      list(
        '--scenarios',
        FULL.map(({ name }) => name),
      ),
    )
    .addOption(
      new Option('--write-docs', 'put the results of a full run in docs/oolong.md').conflicts([
        'quick',
        'styles',
        'scenarios',
        'data',
        'tasks',
        'levels',
        'temperature',
        'repeats',
        'concurrency',
      ]),
    )
    .optionsGroup('Live models:')
    .addOption(
      new Option('--base-url <url>', 'an OpenAI-compatible endpoint; its key goes in OPENAI_API_KEY').conflicts(
        SIMULATED,
      ),
    )
    .option('--model <name>', 'the root model')
    .option('--sub-model <name>', '(default: --model)')
    .option('--record <file>', 'where finished runs are kept, and resumed from', 'oolong-runs.jsonl')
    .addOption(
      new Option('--replay <file>', 'play a recording back at every level').conflicts([
        ...SIMULATED,
        'baseUrl',
        'language',
        'temperature',
        'repeats',
        'concurrency',
      ]),
    )
    .parse()
    .opts<Flags>();
}
