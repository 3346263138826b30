// What each kind of entry must look like, since a trace may come from anywhere.
import type { Schema } from '@cfworker/json-schema';
import type { Entry } from './format.js';

const string: Schema = { type: 'string' };
const number: Schema = { type: 'number' };
/** JSON has no `Infinity`, so a limit that was set to it is written as `null`. */
const limit: Schema = { type: ['number', 'null'] };
const object = (properties: Record<string, Schema>, required: string[]): Schema => ({
  type: 'object',
  properties,
  required,
});
const amounts: Schema = { type: 'object', additionalProperties: number };
const error = object({ name: string, message: string, traceback: string, line: number, column: number }, ['name']);
const rateLimit = object({ limit, intervalMs: number }, ['limit', 'intervalMs']);
const declared = object({ effect: string, concurrency: limit, rateLimit }, []);
const entry = (properties: Record<string, Schema>, required: string[]): Schema =>
  object({ time: number, repl: number, ...properties }, ['time', 'repl', ...required]);

export const SCHEMAS: Record<Entry['kind'], Schema> = {
  repl: entry({ language: string, parent: string }, []),
  cell: {
    ...entry(
      {
        type: { enum: ['opened', 'written', 'ended', 'started', 'finished'] },
        cell: number,
        speculation: object({ level: string, maxInFlight: limit, maxAhead: limit }, []),
        text: string,
        source: string,
        stats: object({ savedMs: number, reported: amounts, reportedWasted: amounts }, ['savedMs']),
        output: string,
        value: string,
        error,
      },
      ['type', 'cell'],
    ),
    if: { properties: { type: { const: 'written' } } },
    then: { required: ['text'] },
  },
  call: entry(
    {
      type: { enum: ['launched', 'requested', 'started', 'progress', 'settled', 'claimed', 'ran', 'wasted'] },
      id: string,
      tool: string,
      cell: number,
      line: number,
      after: string,
      reason: string,
      cause: {
        type: 'object',
        properties: { kind: string, name: string, line: number, call: string },
        required: ['kind'],
      },
      args: string,
      data: string,
      result: string,
      error,
    },
    ['type', 'id', 'tool'],
  ),
  report: entry({ id: string, amounts }, ['id', 'amounts']),
  tool: entry({ name: string, declared }, ['name', 'declared']),
  end: entry({}, []),
};
