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
  | { type: 'reading'; time: number }
  /** The cell's body has ended, or a timer's callback threw. */
  | { type: 'ended'; error?: Thrown }
  | { type: 'caught'; message: string }
  | { type: 'value'; value: unknown }
  | { type: 'overflow'; chars: number; tail: string };

export type Post = (event: GuestEvent) => void;
