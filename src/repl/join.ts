import type { CallHost } from '../calls/call-host.js';
import { Execution } from '../calls/execution.js';
import { sharedOf } from '../calls/tool.js';
import { LocalScope } from '../changes/local-scope.js';
import { RelayedScope, relayOf } from '../changes/relay.js';
import type { Ties } from '../changes/scope.js';
import type { ReplOptions } from '../types.js';
import { resolveLimits } from './options.js';

function sharedByName(tools: ReplOptions['tools'] = {}): CallHost['tools'] {
  return new Map(Object.entries(tools).map(([name, tool]) => [name, sharedOf(tool)]));
}

function tiesOf({ tools, scopes }: Pick<CallHost, 'tools' | 'scopes'>): Ties {
  const worldly = [...tools.values()].filter(({ definition }) => definition.effect !== 'pure');
  return { ties: new Set([...scopes, ...worldly]), places: [...new Set(worldly.flatMap(({ place }) => place ?? []))] };
}

export function replaceTools(host: CallHost, tools: ReplOptions['tools']): void {
  host.tools = sharedByName(tools);
  host.scope.retie(tiesOf(host));
}

/** Works out what a REPL's calls share, with each other and with other REPLs. `onUnblocked` is its scope's. */
export function createCallHost(options: ReplOptions, emit: CallHost['emit'], onUnblocked: () => void): CallHost {
  const tools = sharedByName(options.tools);
  const parent = Execution.of(options.parent);
  const own = typeof options.scope === 'string' ? options.scope : relayOf(options.scope);
  const scopes = [...new Set([...(parent?.host.scopes ?? []), ...(own === undefined ? [] : [own])])];
  const relays = scopes.filter((scope) => typeof scope !== 'string');
  const serves = new Set<string>();
  for (let call = parent; call; call = call.host.parent) serves.add(call.id);
  const membership = { ...tiesOf({ tools, scopes }), serves };
  if (parent) parent.family.adopted = true;
  let order = 0;
  return {
    tools,
    limits: resolveLimits(options.limits),
    parent,
    caller: options.caller,
    authorize: options.authorize,
    tracers: options.trace ? [options.trace].flat() : (parent?.host.tracers ?? []),
    scope:
      relays.length > 0 ? new RelayedScope(relays, membership, onUnblocked) : new LocalScope(membership, onUnblocked),
    scopes,
    nextOrder: () => ++order,
    emit,
  };
}
