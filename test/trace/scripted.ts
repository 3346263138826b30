// Traces made from scripted events, for tests of what reads and draws them.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A path in a folder that is removed after the test. With `content`, the file exists. */
export function scratch(name: string, content?: string | Uint8Array) {
  const folder = mkdtempSync(join(tmpdir(), 'sptc-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  if (content !== undefined) writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export function traceText(entries: object[], header = {}) {
  const sorted = entries.toSorted((a, b) => a.time - b.time);
  const lines = [{ format: 'sptc-trace', version: 1, payloads: true, ...header }, ...sorted];
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

/** A cell that streams one line every 100 ms from `at`, then runs until `finished`. */
export function cell(lines: string[], { at = 0, finished = 1000, repl = 1, number = 1, ...result } = {}) {
  const common = { kind: 'cell', repl, cell: number };
  return [
    { ...common, type: 'opened', time: at },
    ...lines.map((line, index) => ({ ...common, type: 'written', time: at + index * 100, text: `${line}\n` })),
    { ...common, type: 'started', time: at + lines.length * 100, source: `${lines.join('\n')}\n` },
    { ...common, type: 'finished', time: finished, stats: { savedMs: 0 }, ...result },
  ];
}

/** One entry for each of `times`, which maps event types to when they happened. */
export function call(id: string, times: Record<string, number>, fields = {}) {
  const common = { kind: 'call', repl: 1, cell: 1, id, tool: 'llm', line: 1, ...fields };
  return Object.entries(times).map(([type, time]) => ({ ...common, type, time }));
}

/** A call that runs normally for `ms` from `at`. */
export function ran(id: string, at: number, ms: number, fields = {}) {
  return call(id, { requested: at, started: at, ran: at + ms }, fields);
}

/** A claimed, a missed and a wasted call, and a child agent below the first. */
export const mixed = [
  ...cell(['const a = await agent("plan");', 'if (a) await llm("spare");', 'await save(a);']),
  ...call(
    'a',
    { launched: 50, requested: 310, settled: 700, claimed: 700 },
    { tool: 'agent', args: "'plan'", result: "'done'" },
  ),
  ...call('b', { launched: 150, settled: 250, wasted: 710 }, { line: 2, args: "'spare'", reason: 'retracted' }),
  ...call('c', { requested: 720, started: 800, ran: 990 }, { tool: 'save', line: 3, reason: 'write' }),
  { kind: 'repl', repl: 2, parent: 'a', time: 60 },
  ...cell(['await lookup("inner");'], { repl: 2, at: 70, finished: 690 }),
  ...call('d', { launched: 80, settled: 120, requested: 180, claimed: 180 }, { repl: 2, tool: 'lookup' }),
];
