import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type Schema, Validator } from '@cfworker/json-schema';
import { type Entry, FORMAT, type Header, READABLE_VERSIONS } from './format.js';
import { TimelineBuilder, type Trace } from './timeline.js';

const MAX_MEGABYTES = 200;

const string: Schema = { type: 'string' };
const number: Schema = { type: 'number' };
const object = (properties: Record<string, Schema>, required: string[]): Schema => ({
  type: 'object',
  properties,
  required,
});
const amounts: Schema = { type: 'object', additionalProperties: number };
const error = object({ name: string, message: string, traceback: string, line: number, column: number }, ['name']);
const entry = (properties: Record<string, Schema>, required: string[]): Schema =>
  object({ time: number, repl: number, ...properties }, ['time', 'repl', ...required]);

const SCHEMAS: Record<Entry['kind'], Schema> = {
  repl: entry({ language: string, parent: string }, []),
  cell: {
    ...entry(
      {
        type: { enum: ['opened', 'written', 'ended', 'started', 'finished'] },
        cell: number,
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
      type: { enum: ['launched', 'requested', 'started', 'settled', 'claimed', 'ran', 'wasted'] },
      id: string,
      tool: string,
      cell: number,
      line: number,
      reason: string,
      cause: {
        type: 'object',
        properties: { kind: string, name: string, line: number, call: string },
        required: ['kind'],
      },
      args: string,
      result: string,
      error,
    },
    ['type', 'id', 'tool'],
  ),
  report: entry({ id: string, amounts }, ['id', 'amounts']),
};

/** Reads a file that `recordTrace` wrote, finished or not. A fault is reported with its line. */
export async function readTrace(file: string): Promise<Trace> {
  const stats = await stat(file).catch((cause: Error) => {
    throw new Error(`Cannot read ${file}: ${cause.message}`, { cause });
  });
  if (stats.isDirectory()) throw new Error(`${file} is a directory, not a trace`);
  // A pipe has no size, so the limit holds for the reading too.
  const end = MAX_MEGABYTES * 1e6;
  const bytes = stats.size > end ? undefined : await buffer(createReadStream(file, { end }));
  if (!bytes || bytes.length > end) {
    throw new Error(`${file} is larger than ${MAX_MEGABYTES} MB. Record less, or leave the payloads out.`);
  }
  const [first, ...lines] = new TextDecoder().decode(bytes).split('\n');
  const header = parseHeader(file, first!);
  const validators = new Map(Object.entries(SCHEMAS).map(([kind, schema]) => [kind, new Validator(schema)]));
  const builder = new TimelineBuilder();

  for (const [index, line] of lines.entries()) {
    const fault = (cause: string): Error => new Error(`${file}:${index + 2}: ${cause}`);
    const parsed = parseJson(line) as Entry | undefined;
    // A last line with no line break after it is one that the recorder was stopped in.
    if (parsed === undefined && (line.trim() === '' || index === lines.length - 1)) continue;
    if (parsed === undefined) throw fault('this line is not JSON');
    const validator = validators.get(parsed?.kind);
    if (!validator) throw fault(`"kind" must be one of ${[...validators.keys()].join(', ')}`);
    const problem = validator.validate(parsed).errors.at(-1);
    if (problem) throw fault(`${problem.instanceLocation.slice(2) || 'entry'}: ${problem.error}`);
    builder.add(parsed);
  }
  return { title: String(header.title ?? basename(file)), payloads: header.payloads !== false, ...builder.timeline };
}

function parseHeader(file: string, line: string): Header {
  const header = parseJson(line) as Header | undefined;
  if (header?.format !== FORMAT) throw new Error(`${file} is not an sptc trace. Record one with --trace FILE.`);
  if (!READABLE_VERSIONS.includes(header.version)) {
    throw new Error(
      `${file} is a version ${JSON.stringify(header.version)} trace, and this sptc reads versions ${READABLE_VERSIONS.join(' and ')}`,
    );
  }
  return header;
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
