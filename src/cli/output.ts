// Standard output carries a command's result, often as JSON or a protocol, and a tools module may well log.
import { Console } from 'node:console';
import type { Writable } from 'node:stream';

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Sends all of `console` to `stream`. What must reach standard output after this goes through `print`. */
export function divertConsole(stream: Writable = process.stderr): void {
  globalThis.console = new Console(stream);
}

/** Ends the process once its output has gone. A tools module may hold a connection open, with no way to close it. */
export async function exit(): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit();
}
