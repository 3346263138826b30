import type { Relay } from '../changes/relay.js';
import type { Scope } from '../changes/scope.js';
import type { Limits, ReplEvents, ReplOptions, Tracer } from '../types.js';
import type { Account } from './account.js';
import type { Execution } from './execution.js';
import type { SharedTool } from './tool.js';

/** What the calls of one REPL share. */
export interface CallHost {
  /** Another map once the REPL's tools have been changed. */
  tools: ReadonlyMap<string, SharedTool>;
  limits: Required<Limits>;
  caller: unknown;
  authorize: ReplOptions['authorize'];
  /** The call that the REPL serves. */
  parent: Execution | undefined;
  tracers: readonly Tracer[];
  scope: Scope;
  /** The scopes that it is in, which its children are in too. */
  scopes: readonly (string | Relay)[];
  /** Numbers the REPL's real calls, in the order in which they were asked for. */
  nextOrder(): number;
  emit<Name extends 'call' | 'report'>(name: Name, event: ReplEvents[Name], account: Account): void;
}
