// The parameters of every method that a host can call. Options that the core checks are only passed on.
import { object } from '../../common/json-schemas.js';
import type { JsonSchema, ReplOptions, Speculation, ToolDefinition } from '../../index.js';

export const PROTOCOL_VERSION = 1;
export const MAX_MESSAGE_BYTES = 128_000_000;

export type ToolDeclaration = Omit<ToolDefinition, 'execute' | 'resources' | 'limiter'> & { resources?: string[] };

export interface CreateParams extends Pick<
  ReplOptions,
  'language' | 'scope' | 'variables' | 'speculation' | 'limits' | 'prelude' | 'caller' | 'durable' | 'dedicated'
> {
  tools?: string[];
  authorize?: boolean;
  events?: ('output' | 'call')[];
  snapshot?: string;
}

export interface Params {
  initialize: { protocolVersion: number; tools?: Record<string, ToolDeclaration> };
  'repl/create': CreateParams;
  'repl/run': { repl: number; source: string; speculation?: Speculation };
  'repl/get': { repl: number; name: string };
  'repl/set': { repl: number; name: string; value: unknown };
  'repl/invalidate': { repl: number; resources?: string[] };
  'repl/snapshot': { repl: number };
  'repl/dispose': { repl: number };
  'cell/open': { repl: number; speculation?: Speculation };
  'cell/write': { cell: number; text: string };
  'cell/end': { cell: number };
  'cell/run': { cell: number; source?: string };
  'cell/abort': { cell: number };
}

export type Method = keyof Params;

const any = {};
const id = { type: 'integer' };
const string = { type: 'string' };
const strings = { type: 'array', items: string };

export const SCHEMAS: Record<Method, JsonSchema> = {
  initialize: object(
    { protocolVersion: id },
    { tools: { type: 'object', additionalProperties: { type: 'object', properties: { resources: strings } } } },
  ),
  'repl/create': object(
    {},
    {
      tools: strings,
      authorize: { type: 'boolean' },
      events: { type: 'array', items: { enum: ['output', 'call'] } },
      snapshot: string,
      language: any,
      scope: any,
      variables: any,
      speculation: any,
      limits: any,
      prelude: any,
      caller: any,
      durable: any,
      dedicated: any,
    },
  ),
  'repl/run': object({ repl: id, source: string }, { speculation: any }),
  'repl/get': object({ repl: id, name: string }),
  'repl/set': object({ repl: id, name: string, value: any }),
  'repl/invalidate': object({ repl: id }, { resources: strings }),
  'repl/snapshot': object({ repl: id }),
  'repl/dispose': object({ repl: id }),
  'cell/open': object({ repl: id }, { speculation: any }),
  'cell/write': object({ cell: id, text: string }),
  'cell/end': object({ cell: id }),
  'cell/run': object({ cell: id }, { source: string }),
  'cell/abort': object({ cell: id }),
};
