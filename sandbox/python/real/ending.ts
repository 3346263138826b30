// Works out what the host is told from how a cell's entry ended.
import { clip, clipMessage } from '../../process/clip.js';
import { limitFailure, toFailure } from '../../process/failure.js';
import { pack } from '../../process/pack.js';
import type { Failure, Reply, SandboxLimits } from '../../process/protocol.js';
import { readableRepr } from '../../process/readable.js';
import { TooLargeError } from '../common/values.js';
import type { Entry } from '../isolate/interpreter.js';
import { asFailure, asNotes, asText, MAX_TEXT_CHARS } from './checks.js';
import type { RunReport } from './messages.js';
import { packEncoded } from './python-run.js';

function asPrinted(printed: unknown, outputChars: number): string | undefined {
  if (typeof printed !== 'string') return undefined;
  return clip(readableRepr(printed), Math.max(outputChars, MAX_TEXT_CHARS), outputChars);
}

/** For a cell that Python saw to its end. `stopped` is why the process stopped it, if it did. */
export function replyTo(
  report: RunReport,
  exhausted: boolean,
  stopped: Failure | undefined,
  limits: SandboxLimits,
): Reply {
  const reply: Reply = { type: 'reply', notes: asNotes(report.notes), missedAwait: Boolean(report.missedAwait) };
  if (stopped) return { ...reply, error: asFailure(stopped, { line: stopped.line ?? report.line }) };
  const limit =
    report.outOfMemory && exhausted ? 'memoryMb' : report.stopped ? 'cpuMs' : report.limit && 'nestingDepth';
  if (limit) return { ...reply, error: asFailure(limitFailure(limit, limits), report.error ?? report) };
  if (report.error) {
    const message = clipMessage(String(report.error.message), limits.outputChars);
    return { ...reply, error: { ...asFailure(report.error), message } };
  }
  if (!report.value) return reply;
  const printed = asPrinted(report.printed, limits.outputChars);
  try {
    return { ...reply, value: packEncoded(report.value, limits.resultBytes), printed };
  } catch (cause) {
    if (cause instanceof TooLargeError) return { ...reply, error: limitFailure('resultBytes', limits) };
    return printed === undefined ? { ...reply, error: toFailure(cause) } : { ...reply, value: pack(printed), printed };
  }
}

/** For an entry that left Python in no state to go on. */
export function failureOf(entry: Exclude<Entry, { type: 'returned' | 'gone' }>, limits: SandboxLimits): Failure {
  const why = entry.type === 'broken' ? entry.why : entry.exhausted ? 'memory' : 'crash';
  if (why === 'timeout' || entry.message.trimEnd().endsWith('.Interrupt')) return limitFailure('cpuMs', limits);
  if (why === 'memory') return limitFailure('memoryMb', limits);
  if (why === 'stack') return { name: 'RecursionError', message: 'maximum recursion depth exceeded' };
  return { name: 'SystemError', message: `Python could not go on: ${asText(entry.message.trim().split('\n').at(-1))}` };
}
