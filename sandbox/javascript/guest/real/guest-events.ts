// What the real isolate tells its process. Model code shares the isolate, so the process trusts none of it.

export interface Thrown {
  name: string;
  message: string;
  stack: string;
  toolName?: string;
}

export type GuestEvent =
  | { type: 'output'; text: string }
  | { type: 'call'; id: number; tool: string; args: unknown[]; stack: string }
  | { type: 'timer'; id: number; delay: number; repeats: boolean }
  | { type: 'clear'; id: number }
  | { type: 'reading'; time: number | undefined }
  /** A run of clock readings for the tape, and a request for the next one on it. */
  | { type: 'clock-run'; time: number; count: number }
  | { type: 'next-clock-run' }
  /** Asks whether the cell is still being replayed. */
  | { type: 'replaying' }
  /** The program waits until there is room for more calls, and so learns whether it has been stopped. */
  | { type: 'room' }
  /** The cell's body has ended, or a timer's callback threw. A value that is an object is sent only on request. */
  | { type: 'ended'; error?: Thrown; holdsObject?: boolean }
  /** A call's failure has been handled. It is `shown` if the program was given the error. */
  | { type: 'call-handled'; call: number; shown: boolean }
  | { type: 'handled'; message: string | undefined; stack: string | undefined }
  /** A promise has been used as if it were its result. */
  | { type: 'unawaited'; stack: string }
  | { type: 'value'; value: unknown }
  | { type: 'overflow'; chars: number; tail: string };

export type Post = (event: GuestEvent) => void;

export function isSimpleCall(event: GuestEvent): boolean {
  if (event.type !== 'call' || event.args.length !== 1) return false;
  return typeof event.args[0] === 'string' || typeof event.args[0] === 'number';
}

export function carriesObject(event: GuestEvent): boolean {
  if (event.type !== 'call') return event.type === 'value' && typeof event.value === 'object';
  for (let i = 0; i < event.args.length; i++) if (typeof event.args[i] === 'object') return true;
  return false;
}
