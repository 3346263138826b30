// Checks decodeStream against a folder of recorded streams: node scripts/check-streams.js FOLDER
// The folder holds FORMAT/NAME.jsonl files, one event to a line, and an expected.json that lists each file's calls.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { decodeStream } from 'sptc/providers';
import { globSync } from 'tinyglobby';

const readText = (path) => new TextDecoder().decode(readFileSync(path));

/** The stream's calls in the order of their starts, each as `{ id, name }` with `input` or `cancelled`. */
async function callsIn(folder, file) {
  const lines = readText(join(folder, file)).split('\n');
  const events = lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
  const calls = new Map();
  for await (const { type, id, name, input } of decodeStream(events, { format: file.split('/')[0] })) {
    if (type === 'call-start') calls.set(id, { id, name });
    if (type === 'call-end') calls.set(id, { id, name, input });
    if (type === 'call-cancelled') calls.set(id, { id, name, cancelled: true });
  }
  return [...calls.values()];
}

async function check(folder, file, expected) {
  if (!expected) throw new Error('expected.json does not list it');
  const calls = await callsIn(folder, file);
  // Where the provider sent no id, any will do.
  const wanted = expected.map((call, index) => ({ id: calls[index]?.id, ...call }));
  if (!isDeepStrictEqual(calls, wanted)) {
    throw new Error(`expected ${JSON.stringify(expected)}, but got ${JSON.stringify(calls)}`);
  }
}

async function main(folder) {
  if (!folder) throw new Error('Usage: node scripts/check-streams.js FOLDER');
  const expected = JSON.parse(readText(join(folder, 'expected.json')));
  const files = [...new Set([...Object.keys(expected), ...globSync('*/*.jsonl', { cwd: folder })])].sort();
  let passed = 0;
  for (const file of files) {
    try {
      await check(folder, file, expected[file]);
      passed++;
    } catch (error) {
      console.log(`FAIL ${file}: ${error.message}`);
    }
  }
  console.log(`${passed} of ${files.length} streams give their expected calls`);
  return passed > 0 && passed === files.length;
}

try {
  process.exitCode = (await main(process.argv[2])) ? 0 : 1;
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
