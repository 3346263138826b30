// A misspelt option is refused: `serial` or `signal` that was silently ignored would change what runs.
import { anything, check, checkOptions, ofType, type Rule, strings } from '../common/check.js';
import type { Repl } from '../types.js';
import { REPL_TOOL } from '../streaming/repl-tool.js';
import type { Format } from './wire-types.js';
import type { DecodeOptions, DefinitionOptions, TurnOptions } from './types.js';

const BOOLEAN = ofType('boolean');
const REPL: Rule = {
  test: (repl) => typeof (repl as Partial<Repl> | null)?.cell === 'function',
  expected: 'a REPL, from `await createRepl()`',
};
const CODE_TOOL: Rule = { test: (name) => name === false || typeof name === 'string', expected: 'a name, or false' };
const THINK_TAGS: Rule = {
  test: (value) => BOOLEAN.test(value) || value === 'opened',
  expected: "a boolean or 'opened'",
};

export function checkDecodeArguments(events: unknown, { thinkTags = true }: DecodeOptions): void {
  if (!(Symbol.asyncIterator in Object(events) || Symbol.iterator in Object(events))) {
    throw new TypeError('decodeStream takes an iterable of events: await the request, and make it a streaming one');
  }
  check('decodeStream.thinkTags', thinkTags, THINK_TAGS);
}

export function checkTurnArguments<F extends Format>(repl: Repl, options: TurnOptions<F>): void {
  check("runTurn's second argument", repl, REPL);
  checkOptions('runTurn', options, {
    codeTool: CODE_TOOL,
    fences: {
      test: (value) => BOOLEAN.test(value) || strings.test(value),
      expected: 'a boolean or an array of languages',
    },
    serial: BOOLEAN,
    images: BOOLEAN,
    signal: { test: (signal) => signal instanceof AbortSignal, expected: 'an AbortSignal' },
    onEvent: ofType('function'),
  });
}

export function checkDefinitionArguments(repl: Repl, options: DefinitionOptions): void {
  check("toolDefinitions' first argument", repl, REPL);
  checkOptions('toolDefinitions', options, {
    format: anything,
    codeTool: CODE_TOOL,
    tools: strings,
    parallel: BOOLEAN,
    freeform: BOOLEAN,
    vertex: BOOLEAN,
  });
  const { format, parallel, freeform, vertex } = options;
  if (freeform && format !== 'openai-responses') throw new TypeError('freeform is for openai-responses only');
  if (vertex && format !== 'gemini') throw new TypeError('vertex is for gemini only');
  if (parallel === false && format === 'gemini') {
    throw new TypeError('Gemini has no switch for parallel calls: pass serial to runTurn instead');
  }
}

/** A tool may have the default name, since the host does not choose an MCP server's names. It then goes by an alias. */
export function codeToolName(repl: Repl, { codeTool }: Pick<TurnOptions, 'codeTool'>): string | false {
  if (!codeTool || !Object.hasOwn(repl.tools, codeTool)) return codeTool ?? REPL_TOOL;
  throw new TypeError(`The REPL has a tool named ${codeTool}: give codeTool another name`);
}
