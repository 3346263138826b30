// The tools that a host has declared: for all its REPLs in `initialize`, or for some of them, by a key.
import { Validator, type Schema } from '@cfworker/json-schema';
import { checkExpansion } from '../../common/expansion.js';
import { tool, type Call, type Effect, type JsonSchema, type Tool } from '../../index.js';
import type { Callbacks } from './callbacks.js';
import { lookUp, mapValues } from '../../common/maps.js';
import type { CreateParams, EffectRules, ToolDeclaration } from './params.js';

/** A tool's input gets the benefit of any doubt about its schema. Here that would let a write run early. */
function strictValidator(schema: JsonSchema): Validator {
  function checkPattern(key: string, value: unknown): unknown {
    if (key === 'pattern' && typeof value === 'string') new RegExp(value, 'u');
    return value;
  }
  return new Validator(JSON.parse(JSON.stringify(schema, checkPattern)) as Schema, '2020-12');
}

/**
 * A call's effect is needed at once, since it fixes the call's place in the program, so the host cannot be asked. It
 * declares instead which inputs have a weaker effect.
 */
function effectBy(rules: EffectRules): (input: unknown) => Effect | undefined {
  const effects = (['pure', 'read'] as const).filter((effect) => rules[effect]);
  const checks = effects.map((effect) => ({ effect, validator: strictValidator(rules[effect]!) }));
  return (input) => {
    checkExpansion(input);
    return checks.find(({ validator }) => validator.validate(input).valid)?.effect;
  };
}

export class DeclaredTools {
  readonly #callbacks: Callbacks;
  readonly #common: ReadonlyMap<string, Tool>;
  readonly #keyed = new Map<string, Tool>();

  constructor(callbacks: Callbacks, common: Record<string, ToolDeclaration>) {
    this.#callbacks = callbacks;
    this.#common = new Map(Object.entries(mapValues(common, (declaration, name) => this.#make(name, declaration))));
  }

  /** The tools of a new REPL. */
  choose(wanted: CreateParams['tools']): Record<string, Tool> {
    if (!wanted) return Object.fromEntries(this.#common);
    if (!Array.isArray(wanted)) return mapValues(wanted, (declaration, name) => this.declare(name, declaration));
    return Object.fromEntries(wanted.map((name) => [name, lookUp(this.#common, 'tool', name)]));
  }

  declare(name: string, declaration: ToolDeclaration): Tool {
    const { key } = declaration;
    if (key === undefined) return this.#make(name, declaration);
    if (!this.#keyed.has(key)) this.#keyed.set(key, this.#make(name, declaration));
    return this.#keyed.get(key)!;
  }

  forget(key: string): void {
    this.#keyed.delete(key);
  }

  #make(name: string, { key, resources, stamp, effectOf, ...traits }: ToolDeclaration): Tool {
    try {
      return tool({
        ...traits,
        ...(resources && { resources: () => resources }),
        ...(effectOf && { effectOf: effectBy(effectOf) }),
        ...(stamp && { stamp: (_input: unknown, call: Call) => this.#callbacks.stamp(call, key) }),
        execute: (_input, call) => this.#callbacks.execute(call, key),
      });
    } catch (cause) {
      throw new TypeError(`Tool ${name}: ${(cause as Error).message}`, { cause });
    }
  }
}
