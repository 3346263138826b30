import { isDeepStrictEqual } from 'node:util';
import { unpack, type Packed } from '../../../sandbox/process/pack.js';
import type { CellError } from '../../types.js';
import type { Lost, RealSandbox, RunEvent } from '../sandbox/real-client.js';
import type { Reply } from '../../../sandbox/process/protocol.js';
import { spell } from '../call-list.js';
import { replayRequest, type Recording } from './recording.js';

export type CallMessage = Extract<RunEvent, { type: 'call' }>;

/** Equal values need not pack to the same bytes. */
function sameArguments(a: Packed, b: Packed): boolean {
  if ('bytes' in a && 'bytes' in b && Buffer.compare(a.bytes, b.bytes) === 0) return true;
  try {
    return isDeepStrictEqual(unpack(a), unpack(b));
  } catch {
    return false;
  }
}

function spellCall({ tool, args }: { tool: string; args: Packed }): string {
  return spell({ tool, args: unpack(args) as unknown[] });
}

/**
 * Answers a replayed cell's calls from its recording. No tool is reached from here, so a cell that goes another way
 * has had no effect by the time that this notices.
 */
export class Replayer {
  readonly recording: Recording;
  /** The calls that the program has made again. */
  readonly made: CallMessage[] = [];
  readonly #real: RealSandbox;
  /** How many outcomes have been sent. They go in the order in which they first came. */
  #sent = 0;
  #difference: { text: string; line?: number } | undefined;

  constructor(real: RealSandbox, recording: Recording) {
    this.#real = real;
    this.recording = recording;
  }

  /** The program has made every call of the recording, and no other. */
  get caughtUp(): boolean {
    return !this.#difference && this.made.length === this.recording.calls.length;
  }

  call(message: CallMessage): void {
    if (this.#difference) return;
    const { calls, order } = this.recording;
    const expected = calls[this.made.length];
    if (expected?.tool !== message.tool || !sameArguments(expected.args, message.args)) {
      const before = expected ? `it had called ${spellCall(expected)}` : 'it had made no call';
      this.#difference = { text: `It called ${spellCall(message)} where ${before}.`, line: message.line };
      return this.#real.send({ type: 'stop' });
    }
    this.made.push(message);
    for (; (order[this.#sent] ?? Infinity) < this.made.length; this.#sent++) {
      const place = order[this.#sent]!;
      this.#real.send({ type: 'settle', call: this.made[place]!.call, outcome: calls[place]!.outcome! });
    }
  }

  /** Why a replay that ended with `answer` did not get to the end of its recording. */
  explain(answer: Reply | Lost): CellError {
    if (answer.type === 'lost') return { name: 'SandboxError', message: answer.message };
    const { error } = answer;
    if (error?.name === 'LimitError') return { name: error.name, message: error.message };

    const missing = this.recording.calls[this.made.length];
    const threw = error && error.name !== 'DivergedError' && error.name !== 'AbortError';
    const { text, line } = this.#difference ?? {
      line: error?.line,
      text: threw
        ? `It failed with ${error.name}: ${error.message.replace(/\.?$/, '.')}`
        : missing
          ? `It did not come to its call ${spellCall(missing)}.`
          : 'It did not use its timers, the clock or random bytes as it had.',
    };
    const message = `The cell went another way on resuming, and was stopped before it had any effect. ${text}`;
    return { name: 'DivergedError', message, ...(line && { line }) };
  }
}

/** Runs a cell that had ended once more, for what it did to the state. Throws if it goes another way. */
export async function replayWhole(real: RealSandbox, recording: Recording): Promise<void> {
  const replayer = new Replayer(real, recording);
  const answer = await real.request(replayRequest(recording), (event) => event.type === 'call' && replayer.call(event));
  if (answer.type === 'reply' && answer.taped && replayer.caughtUp) return;
  const { message } = replayer.explain(answer);
  throw new Error(`Cell ${recording.cell}, which ran before the suspended one, could not be replayed. ${message}`);
}
