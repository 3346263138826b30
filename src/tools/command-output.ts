import type { Readable } from 'node:stream';

const PROGRESS_MS = 200;
const PROGRESS_CHARS = 1000;

/** Returns a function that gives the stream's text so far. Past `maxChars`, that is its head and its tail. */
export function collect(stream: Readable, maxChars: number): () => string {
  const tailChars = Math.floor(maxChars / 2);
  let [head, tail, total] = ['', '', 0];
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const room = maxChars - tailChars - head.length;
    head += chunk.slice(0, room);
    tail += chunk.slice(room);
    total += chunk.length;
    // Cutting copies the tail, so it is not done for every chunk.
    if (tail.length > 2 * tailChars) tail = tail.slice(tail.length - tailChars);
  });
  return () => {
    if (total <= maxChars) return head + tail;
    const gap = `[… ${total - maxChars} characters left out (limits.commandChars is ${maxChars}) …]`;
    return `${head}\n${gap}\n${tail.slice(tail.length - tailChars)}`.toWellFormed();
  };
}

/** Tells `report` the latest of what the streams print, a few times a second. Returns a function that stops it. */
export function follow(streams: readonly Readable[], report: (text: string) => void): () => void {
  let unreported = '';
  const timer = setInterval(() => {
    if (unreported.trim()) report(unreported.trim().toWellFormed());
    unreported = '';
  }, PROGRESS_MS);
  for (const stream of streams) {
    stream.on('data', (chunk: string) => (unreported = (unreported + chunk).slice(-PROGRESS_CHARS)));
  }
  return () => clearInterval(timer);
}
