// Reading the benchmark's files, with errors that give the file, the line and the cause.
import type { z } from 'zod';
import { readText } from '../../src/cli/read-text.js';

/** Runs `read`, and names `place` in any error. */
function at<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (cause) {
    throw new Error(`${place}: ${(cause as Error).message}`, { cause });
  }
}

/** Gives each line that is not blank to `read`. */
export function readLines<Value>(file: string, read: (line: string) => Value): Value[] {
  return readText(file)
    .split('\n')
    .flatMap((line, index) => (line.trim() ? [at(`${file}:${index + 1}`, () => read(line))] : []));
}

export function parseJson<Value>(schema: z.ZodType<Value>, text: string): Value {
  const { data, error } = schema.safeParse(JSON.parse(text));
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  throw new Error(path.length > 0 ? `${path.join('.')}: ${message}` : message);
}

/** Reads a file that is one JSON value. */
export function readJson<Value>(file: string, schema: z.ZodType<Value>): Value {
  const text = readText(file);
  try {
    return parseJson(schema, text);
  } catch (cause) {
    const { message } = cause as Error;
    const [, position] = /at position (\d+)/.exec(message) ?? [];
    const line = position ? `:${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new Error(`${file}${line}: ${message}`, { cause });
  }
}
