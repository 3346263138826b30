// What the model is told of a cell's writes when the cell did not run to its end. A write that it does not hear of is
// damage that it will not repair, or will do a second time.
import type { LoggedWrite, WriteLog } from '../calls/write-log.js';
import type { CellError, CellWrite, TextLimits } from '../types.js';
import { listCalls } from './call-list.js';
import type { Conclusion } from './cell.js';

const COMPLETED = 'These writes had completed';
const IN_FLIGHT = 'These writes had started, and may or may not have taken effect';
const FAILED = 'These writes had failed';
/** The errors of a cell that the runtime itself could not carry on. */
const CUT_OFF = ['SandboxError', 'DivergedError', 'NotSuspendableError'];

/** The room for one list. It leaves some of the result's text for the error and the output. */
function roomIn({ outputChars, writeListChars }: TextLimits): number {
  return Math.min(writeListChars, outputChars / 2);
}

function sentence(heading: string, writes: LoggedWrite[], limits: TextLimits): string[] {
  if (writes.length === 0) return [];
  const list = listCalls(
    writes,
    ({ tool, args, via, progress }) => ({ tool, args: args(), via, failure: progress.failure }),
    roomIn(limits),
  );
  return [`${heading}: ${list}.`];
}

function publish(log: WriteLog): CellWrite[] {
  return log.at('completed', 'running').map(({ tool, args, via, progress }) => ({
    tool,
    args: args(),
    ...(progress.state === 'running' && { inFlight: true }),
    ...(via && { via }),
  }));
}

/** The message of a cell that was cut off also says what had been done, as a host may show nothing else. */
function tellingWrites(error: CellError, log: WriteLog, limits: TextLimits): CellError {
  const writes = publish(log);
  if (!CUT_OFF.includes(error.name)) return writes.length > 0 ? { ...error, writes } : error;
  const [completed = 'No write had completed.'] = sentence(COMPLETED, log.at('completed'), limits);
  const running = log.at('running').length;
  const started = running > 0 ? [`${running} more had started, and may have taken effect.`] : [];
  return { ...error, message: [error.message, completed, ...started].join(' '), writes };
}

/** Where a cell has only one write, and the error or a note gives its failure, there is no doubt which call that was. */
function isToldAlready({ writes }: WriteLog, { error, notes }: Conclusion): boolean {
  if (writes.length !== 1) return false;
  const { tool, progress } = writes[0]!;
  return tool === error?.toolName || notes.some((note) => progress.failure && note.includes(progress.failure));
}

/** Adds a cell's writes to its error. Notes name those that failed, and those in flight, whose tools may ignore an abort. */
export function withWrites(conclusion: Conclusion, log: WriteLog, limits: TextLimits): Conclusion {
  const { error, suspended } = conclusion;
  if (suspended) return conclusion;
  const failed = error && !isToldAlready(log, conclusion) ? sentence(FAILED, log.at('failed', 'refused'), limits) : [];
  const notes = [...conclusion.notes, ...failed, ...sentence(IN_FLIGHT, log.at('running'), limits)];
  return { ...conclusion, ...(error && { error: tellingWrites(error, log, limits) }), notes };
}

/**
 * For the result that follows an aborted cell. Whoever aborts a cell has often stopped listening, as an MCP client has
 * after its timeout, and there is no way to know. So the writes are always told again.
 */
export function unheardWrites(log: WriteLog, limits: TextLimits): string[] {
  const sentences = [
    ...sentence('It had completed these writes', log.at('completed'), limits),
    ...sentence('It had started these, which may or may not have taken effect', log.at('running'), limits),
    ...sentence('These had failed', log.at('failed'), limits),
  ];
  if (sentences.length === 0) return [];
  return [['An earlier cell was aborted, and its result may never have reached you.', ...sentences].join(' ')];
}

/** For a cell that did not fail, but that used a promise or a coroutine as if it were its result. */
export function suspectWrites(log: WriteLog, limits: TextLimits): string[] {
  const heading = 'The missing `await` may have reached these writes, so check what they wrote';
  return sentence(heading, log.at('completed'), limits);
}

/** The sentences on `error.writes` that the result's own message and notes do not have. */
export function untoldWrites({ name, message, writes = [] }: CellError, notes: string[], limits: TextLimits): string[] {
  const lists = new Map([
    [COMPLETED, writes.filter(({ inFlight }) => !inFlight)],
    [IN_FLIGHT, writes.filter(({ inFlight }) => inFlight)],
  ]);
  // A tool's message may quote the result of a child REPL, so only that of the runtime's own errors counts.
  const told = CUT_OFF.includes(name) && message.includes(COMPLETED) ? [COMPLETED] : [];
  return [...lists]
    .filter(([heading, calls]) => calls.length > 0 && ![...told, ...notes].some((text) => text.startsWith(heading)))
    .map(([heading, calls]) => `${heading}: ${listCalls(calls, (call) => call, roomIn(limits))}.`);
}
