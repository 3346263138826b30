// What a host and its sandbox processes write to each other in: V8's format where both have it, and otherwise JSON.
import { fromPortable, toPortable, type Portable } from './portable.js';

/** The host sets this for its processes. */
export const PORTABLE_VARIABLE = 'SPTC_PORTABLE';
export const PORTABLE = process.versions.bun !== undefined || process.env[PORTABLE_VARIABLE] === '1';

export function toWire(message: object): object {
  return PORTABLE ? (toPortable(message) as object) : message;
}

export function fromWire<Message>(sent: unknown): Message {
  return (PORTABLE ? fromPortable(sent as Portable) : sent) as Message;
}
