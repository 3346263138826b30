import type { Budgets } from '../calls/account.js';
import { Execution } from '../calls/execution.js';
import { relayOf } from '../changes/relay.js';
import {
  anything,
  atLeast,
  check,
  checkOptions,
  isRecord,
  ofType,
  oneOf,
  record,
  strings,
  withDefaults,
  type Rule,
} from '../common/check.js';
import { isTool } from '../calls/tool.js';
import type { CellOptions, Limits, ReplOptions, ResumeOptions, Speculation, SpeculationOptions } from '../types.js';
import { DEFAULT_TEXT_LIMITS } from './text-limits.js';
import type { ToolChanges } from './toolset.js';

const DEFAULT_BUDGETS: Budgets = { level: 'balanced', maxInFlight: 16, maxAhead: 256, maxGuesses: 32, maxWasted: 64 };

const DEFAULT_LIMITS: Required<Limits> = {
  cpuMs: 30_000,
  wallMs: 3_600_000,
  memoryMb: 1024,
  sourceChars: 1_000_000,
  nestingDepth: 200,
  ...DEFAULT_TEXT_LIMITS,
  logDepth: 2,
  logItems: 100,
  argumentBytes: 16_000_000,
  resultBytes: 64_000_000,
  attachments: 100,
  attachmentBytes: 20_000_000,
  calls: 100_000,
  journalBytes: 128_000_000,
};

export const DEFAULT_WARM_MS = 30_000;

const LEVEL = oneOf(['off', 'cautious', 'balanced', 'aggressive']);

const TOOL: Rule = { test: isTool, expected: 'made by tool({ execute, … })' };

const TRACERS: Rule = {
  test: (value) => [value].flat().every((tracer) => isRecord(tracer) && typeof tracer.attach === 'function'),
  expected: 'a tracer, such as recordTrace(file) from sptc/trace, or an array of them',
};

export function resolveBudgets(speculation: Speculation | undefined, base = DEFAULT_BUDGETS): Budgets {
  if (speculation === undefined) return base;
  if (!isRecord(speculation)) {
    check('speculation', speculation, { ...LEVEL, expected: `${LEVEL.expected}, or an object` });
    return { ...base, level: speculation as Budgets['level'] };
  }
  const rules = {
    level: LEVEL,
    maxInFlight: atLeast(1),
    maxAhead: atLeast(1),
    maxGuesses: atLeast(0),
    maxWasted: atLeast(0),
  };
  checkOptions<SpeculationOptions>('speculation', speculation, rules);
  return withDefaults<SpeculationOptions>(base, speculation);
}

export function resolveLimits(limits: Limits = {}): Required<Limits> {
  const rules = Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((name) => [name, atLeast(1)])) as Record<
    keyof Limits,
    Rule
  >;
  checkOptions('limits', limits, {
    ...rules,
    memoryMb: atLeast(16, false),
    attachments: atLeast(0),
    calls: atLeast(0),
  });
  return withDefaults(DEFAULT_LIMITS, limits);
}

export function checkReplOptions(options: ReplOptions): void {
  checkOptions('createRepl', options, {
    language: anything,
    packages: strings,
    tools: record,
    toolSearch: { test: (value) => typeof value === 'boolean' || isRecord(value), expected: 'a boolean or an object' },
    variables: record,
    speculation: anything,
    limits: anything,
    prelude: ofType('string'),
    caller: anything,
    authorize: ofType('function'),
    parent: { test: (call) => Execution.of(call) !== undefined, expected: "the call that a tool's execute was given" },
    scope: {
      test: (scope) => typeof scope === 'string' || Boolean(relayOf(scope)),
      expected: 'a string or a redisScope',
    },
    snapshot: {
      test: (bytes) => bytes instanceof Uint8Array,
      expected: 'the bytes from repl.snapshot() or result.suspended',
    },
    durable: ofType('boolean'),
    dedicated: ofType('boolean'),
    warmMs: atLeast(0),
    trace: TRACERS,
  });
  for (const [name, given] of Object.entries(options.tools ?? {})) check(`tools.${name}`, given, TOOL);
  if (isRecord(options.toolSearch)) checkOptions('toolSearch', options.toolSearch, { declare: strings });
}

export function checkToolChanges(changes: ToolChanges): void {
  check('The changes of repl.setTools', changes, record);
  const rule = { ...TOOL, expected: `${TOOL.expected}, or null` };
  for (const [name, given] of Object.entries(changes)) if (given !== null) check(`The tool ${name}`, given, rule);
}

const CELL_RULES: Record<keyof CellOptions, Rule> = {
  signal: { test: (signal) => signal instanceof AbortSignal, expected: 'an AbortSignal' },
  speculation: anything,
};

export function checkCellOptions(options: CellOptions): void {
  checkOptions('cell', options, CELL_RULES);
}

export function checkResumeOptions(options: ResumeOptions): void {
  checkOptions('resume', options, {
    ...CELL_RULES,
    suspended: { test: (bytes) => bytes instanceof Uint8Array, expected: 'the bytes from result.suspended' },
  });
}
