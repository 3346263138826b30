// The parameters of every method that a host can call. Options that the core checks are only passed on.
import { object } from '../../common/json-schemas.js';
import type { Amounts, JsonSchema, ReplOptions, Speculation, ToolDefinition } from '../../index.js';

export const MAX_MESSAGE_BYTES = 128_000_000;

/** The server numbers the REPLs and cells that it names. A host names its own with strings, so the two never clash. */
export type Handle = number | string;

const EVENT_NAMES = ['output', 'call', 'progress', 'cell', 'report'] as const;
export type EventName = (typeof EVENT_NAMES)[number];

/** For each weaker effect, a schema of the inputs that have it. */
export type EffectRules = { pure?: JsonSchema; read?: JsonSchema };

export interface ToolDeclaration extends Omit<
  ToolDefinition,
  'execute' | 'resources' | 'stamp' | 'effectOf' | 'limiter'
> {
  resources?: string[];
  stamp?: boolean;
  effectOf?: EffectRules;
  key?: string;
}

export interface CreateParams extends Pick<
  ReplOptions,
  | 'language'
  | 'scope'
  | 'toolSearch'
  | 'variables'
  | 'speculation'
  | 'limits'
  | 'prelude'
  | 'packages'
  | 'caller'
  | 'durable'
  | 'dedicated'
  | 'warmMs'
> {
  repl?: string;
  tools?: string[] | Record<string, ToolDeclaration>;
  authorize?: boolean;
  events?: EventName[];
  parent?: string;
  snapshot?: string;
}

export interface Params {
  initialize: { protocolVersion: number; tools?: Record<string, ToolDeclaration> };
  'tool/forget': { key: string };
  'tool/report': { call: string; amounts: Amounts };
  'tool/progress': { call: string; data?: unknown };
  'repl/create': CreateParams;
  'repl/run': { repl: Handle; source: string; speculation?: Speculation };
  'repl/resume': { repl: Handle; cell?: string; speculation?: Speculation; suspended?: string };
  'repl/get': { repl: Handle; name: string };
  'repl/set': { repl: Handle; name: string; value: unknown };
  'repl/setTools': { repl: Handle; tools: Record<string, ToolDeclaration | null> };
  'repl/listen': { repl: Handle; events: EventName[] };
  'repl/invalidate': { repl: Handle; resources?: string[] };
  'repl/snapshot': { repl: Handle };
  'repl/dispose': { repl: Handle };
  'cell/open': { repl: Handle; cell?: string; speculation?: Speculation };
  'cell/write': { cell: Handle; text: string };
  'cell/end': { cell: Handle };
  'cell/run': { cell: Handle; source?: string };
  'cell/abort': { cell: Handle; keep?: boolean };
}

export type Method = keyof Params;
export type Methods = { [Name in Method]: (params: Params[Name]) => unknown };

const any = {};
const id = { type: ['integer', 'string'] };
const string = { type: 'string' };
const strings = { type: 'array', items: string };
const boolean = { type: 'boolean' };
const events = { type: 'array', items: { enum: EVENT_NAMES } };
const effectOf = object({}, { pure: { type: 'object' }, read: { type: 'object' } });
const declaration = { type: 'object', properties: { resources: strings, stamp: boolean, effectOf, key: string } };
const toolChanges = { type: 'object', additionalProperties: { ...declaration, type: ['object', 'null'] } };

export const SCHEMAS: Record<Method, JsonSchema> = {
  initialize: object(
    { protocolVersion: { type: 'integer' } },
    { tools: { type: 'object', additionalProperties: declaration } },
  ),
  'tool/forget': object({ key: string }),
  'tool/report': object({ call: string, amounts: any }),
  'tool/progress': object({ call: string }, { data: any }),
  'repl/create': object(
    {},
    {
      repl: string,
      tools: { type: ['array', 'object'], items: string, additionalProperties: declaration },
      authorize: boolean,
      events,
      parent: string,
      snapshot: string,
      language: any,
      scope: any,
      toolSearch: any,
      variables: { type: 'object' },
      speculation: any,
      limits: any,
      prelude: any,
      packages: any,
      caller: any,
      durable: any,
      dedicated: any,
      warmMs: any,
    },
  ),
  'repl/run': object({ repl: id, source: string }, { speculation: any }),
  'repl/resume': object({ repl: id }, { cell: string, speculation: any, suspended: string }),
  'repl/get': object({ repl: id, name: string }),
  'repl/set': object({ repl: id, name: string, value: any }),
  'repl/setTools': object({ repl: id, tools: toolChanges }),
  'repl/listen': object({ repl: id, events }),
  'repl/invalidate': object({ repl: id }, { resources: strings }),
  'repl/snapshot': object({ repl: id }),
  'repl/dispose': object({ repl: id }),
  'cell/open': object({ repl: id }, { cell: string, speculation: any }),
  'cell/write': object({ cell: id, text: string }),
  'cell/end': object({ cell: id }),
  'cell/run': object({ cell: id }, { source: string }),
  'cell/abort': object({ cell: id }, { keep: boolean }),
};
