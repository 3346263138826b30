import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Validator } from '@cfworker/json-schema';
import { type Entry, FORMAT, type Header, READABLE_VERSIONS } from './format.js';
import { SCHEMAS } from './schemas.js';
import { TimelineBuilder, type Trace } from './timeline.js';

const MAX_BYTES = 200e6;

/** Reads a file that `recordTrace` wrote, finished or not. A fault is reported with its line. */
export async function readTrace(file: string): Promise<Trace> {
  const text = await readText(file);
  if (text === '') throw new Error(`${file} is empty. Record a trace with --trace FILE.`);
  const [first, ...lines] = text.split('\n');
  const header = parseHeader(file, first!);
  const validators = new Map(Object.entries(SCHEMAS).map(([kind, schema]) => [kind, new Validator(schema)]));
  const builder = new TimelineBuilder();
  let torn = false;

  for (const [index, line] of lines.entries()) {
    const fault = (cause: string): Error => new Error(`${file}:${index + 2}: ${cause}`);
    const parsed = parseJson(line) as Entry | undefined;
    if (parsed === undefined && line.trim() === '') continue;
    // A last line with no line break after it is one that the recorder was stopped in.
    torn = parsed === undefined && index === lines.length - 1;
    if (torn) break;
    if (parsed === undefined) throw fault('this line is not JSON');
    const validator = validators.get(parsed?.kind);
    if (!validator) throw fault(`"kind" must be one of ${[...validators.keys()].join(', ')}`);
    const problem = validator.validate(parsed).errors.at(-1);
    if (problem) throw fault(`${problem.instanceLocation.slice(2) || 'entry'}: ${problem.error}`);
    builder.add(parsed);
  }
  const { title = basename(file), payloads, version } = header;
  const interrupted = torn || (version > 1 && !builder.ended);
  return { title: String(title), payloads: payloads !== false, version, interrupted, ...builder.timeline };
}

async function readText(file: string): Promise<string> {
  const unreadable = (cause: Error): never => {
    throw new Error(`Cannot read ${file}: ${cause.message}`, { cause });
  };
  const stats = await stat(file).catch(unreadable);
  if (stats.isDirectory()) throw new Error(`${file} is a directory, not a trace`);
  // A pipe has no size, so the reading stops at the limit too.
  const bytes = stats.size <= MAX_BYTES && (await buffer(createReadStream(file, { end: MAX_BYTES })).catch(unreadable));
  if (!bytes || bytes.length > MAX_BYTES) {
    throw new Error(`${file} is larger than ${MAX_BYTES / 1e6} MB. Record less, or leave the payloads out.`);
  }
  return new TextDecoder().decode(bytes);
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
