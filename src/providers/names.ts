// Providers take only some names, for tools and for their arguments. Any other goes by an alias. It is worked out from
// the names alone, so that the definitions and the turn agree on it with nothing kept between them.
import { createHash } from 'node:crypto';

/** What OpenAI and Anthropic accept for a tool. */
export const TOOL_NAME = /^[\w-]{1,64}$/;

const MAX_LENGTH = 64;
const HASH_LENGTH = 8;

/** The nearest name that every provider accepts, for a tool or an argument. */
function plainName(name: string): string {
  return name
    .replace(/[^\w-]/g, '_')
    .replace(/^(?![A-Za-z_])/, '_')
    .slice(0, MAX_LENGTH);
}

/** The alias of each name that some provider refuses, or that is `reserved`. */
export function aliasesOf(names: readonly string[], reserved?: string | false): Map<string, string> {
  const claims = new Map<string | false | undefined, number>([[reserved, 1]]);
  for (const plain of names.map(plainName)) claims.set(plain, (claims.get(plain) ?? 0) + 1);
  const aliasOf = (name: string): string => {
    const plain = plainName(name);
    if (claims.get(plain) === 1) return plain;
    const hash = createHash('sha256').update(name).digest('hex').slice(0, HASH_LENGTH);
    return `${plain.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash}`;
  };
  const odd = names.filter((name) => name === reserved || name !== plainName(name));
  return new Map(odd.map((name) => [name, aliasOf(name)]));
}

/** Each alias, with the name that it stands for. */
export function namesByAlias(names: readonly string[], reserved?: string | false): Map<string, string> {
  return new Map([...aliasesOf(names, reserved)].map(([name, alias]) => [alias, name]));
}

/** A model may make up any name for a call, and the provider then refuses it in the history. */
export function withPlainName<Named extends { name: string }>(call: Named): Named {
  return TOOL_NAME.test(call.name) ? call : { ...call, name: plainName(call.name) };
}
