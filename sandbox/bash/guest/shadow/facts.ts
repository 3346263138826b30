// What a command's own words do with variables and substitutions, read once from its syntax. It leaves out the commands
// inside it, which have facts of their own.
//
//     llm "Check: $claim $(llm "$doc")"      only carries `claim` and the substitution, so a mark in them arrives whole
//     llm "Check: ${claim:0:80}" $words      looks inside both variables
import {
  isOutput,
  literalOf,
  walk,
  type CommandNode,
  type ScriptNode,
  type SimpleCommandNode,
  type StatementNode,
  type WordNode,
  type WordPart,
} from '../shell/nodes.js';
import { wordsOf } from '../shell/rewrites.js';
import { UNFINISHED } from './unknown.js';

export const DECLARATION = /^(local|declare|typeset|export|readonly)$/;
const DECLARED = /^([A-Za-z_]\w*)\+?=(\()?/;
const NAMES = /[A-Za-z_]\w*|\d+/g;
const PARAMETER = /^(?!PIPESTATUS|(?:_|RANDOM|SECONDS)$)(\w+|[@*])(?:\[(.*)\])?$/s;
const TEXT = /^(Literal|SingleQuoted|Escaped|TildeExpansion)$/;
const COMPARES_NUMBERS = /^-(eq|ne|lt|le|gt|ge)$/;
const STATUS = /\$\{?\?|PIPESTATUS/;

/** The fields of the nodes that set a variable: `${x:=a}`, `x += 1`, `x++` and `=~`. */
interface Assigning {
  type: string;
  parameter?: string;
  operation?: { type: string } | null;
  operator?: string;
  operand?: { name?: string; array?: string };
  variable?: string;
  subscript?: object;
  stringKey?: string;
}

export class Facts {
  /** Variables whose text is only carried, and those that are only overwritten. Any other that is read is looked into. */
  readonly carried = new Set<string>();
  readonly overwritten = new Set<string>();
  readonly carriedScripts = new Set<ScriptNode>();
  readonly inArithmetic = new Set<string>();
  /** Those, and the names in subscripts and in comparisons of numbers. */
  readonly calculated = new Set<string>();
  /** The variables that it may set, and whether each is an array. */
  readonly assigned = new Map<string, boolean>();
  readsStatus = false;
  readsLastWord = false;
  /** Whether it has a `${!prefix*}`, and a `${x:?}`. */
  listsNames = false;
  mayExit = false;
  /** A word is *sound* if it gives one argument, which is either right or holds a mark. The name counts as the first. */
  soundWords = 0;
  soundTargets = true;
  readonly #inspected = new Set<string>();

  constructor(node: CommandNode) {
    const words = node.type === 'SimpleCommand' ? this.#readSimple(node) : [];
    if (node.type === 'For') for (const word of node.words ?? []) this.#read(word, false);
    else if (node.type === 'Case') this.#inspect([node.word, ...node.items.flatMap(({ patterns }) => patterns)]);
    else if (node.type === 'CStyleFor') this.#inspect([node.init, node.condition, node.update]);
    else if ('expression' in node) this.#inspect(node.expression);
    const targets = node.redirections.map((redirection) => {
      const { target } = redirection;
      const names = this.#read(target.type === 'HereDoc' ? target.content : target, true);
      return isOutput(redirection) ? names : [];
    });
    for (const name of this.inArithmetic) this.calculated.add(name);
    for (const name of this.#inspected) this.carried.delete(name);
    for (const name of [...this.#inspected, ...this.carried]) this.overwritten.delete(name);
    const isSound = (names: string[] | undefined): boolean =>
      names?.every((name) => !this.inArithmetic.has(name)) ?? false;
    while (this.soundWords < words.length && isSound(words[this.soundWords])) this.soundWords++;
    this.soundTargets = targets.every(isSound);
  }

  get draws(): boolean {
    return this.#inspected.has('RANDOM');
  }

  carries(name: string): boolean {
    const isPositional = /^\d+$/.test(name) && !this.#inspected.has(name);
    return this.carried.has(name) || (isPositional && this.carried.has('@'));
  }

  #readSimple(node: SimpleCommandNode): (string[] | undefined)[] {
    const { assignments, name } = node;
    for (const { name: target, value, array, append } of assignments) {
      const [, variable = target, subscript] = PARAMETER.exec(target) ?? [];
      this.assigned.set(variable, Boolean(array) || subscript !== undefined);
      (append || subscript !== undefined ? this.carried : this.overwritten).add(variable);
      if (subscript) this.#inspectSubscript(subscript);
      if (value) this.#read(value, true);
      for (const word of array ?? []) this.#read(word, false);
    }
    const declares = DECLARATION.test(literalOf(name) ?? '');
    return wordsOf(node).map((word) => {
      const declared = declares ? declaredBy(word) : undefined;
      return this.#read(word, declared !== undefined && !declared.isArray);
    });
  }

  /** Gives the variables of a word that may be sound. `whole` says that no part of it is split into words. */
  #read({ parts }: WordNode, whole: boolean): string[] | undefined {
    if (!whole && parts.some(({ type }) => type === 'Glob' || type === 'BraceExpansion'))
      return void this.#inspect(parts);
    const found = parts.flatMap((part) =>
      part.type === 'DoubleQuoted'
        ? part.parts.map((inner) => this.#readPart(inner, true))
        : [this.#readPart(part, whole)],
    );
    return found.every((names) => names !== undefined) ? found.flat() : undefined;
  }

  #readPart(part: WordPart, whole: boolean): string[] | undefined {
    if (TEXT.test(part.type)) return [];
    if (part.type === 'ProcessSubstitution' || (part.type === 'CommandSubstitution' && whole)) {
      if (isUnfinished(part.body.statements)) return undefined;
      this.carriedScripts.add(part.body);
      return [];
    }
    if (part.type !== 'ParameterExpansion') return void this.#inspect(part);
    const { parameter, operation } = part;
    const [, name, subscript] = PARAMETER.exec(parameter) ?? [];
    // The keys of an array, and their number, say nothing of its values.
    if (operation?.type === 'ArrayKeys') return void this.carried.add(operation.array);
    if (name && operation?.type === 'Length' && subscript === '@') return void this.carried.add(name);
    if (!name || operation || !whole) return void this.#inspect(part);
    this.carried.add(name === '*' ? '@' : name);
    if (subscript) this.#inspectSubscript(subscript);
    return subscript === undefined && /\w/.test(name) ? [name] : undefined;
  }

  #inspectSubscript(text: string): void {
    this.readsStatus ||= STATUS.test(text);
    for (const [name] of text.matchAll(NAMES)) {
      this.#inspected.add(name);
      this.calculated.add(name);
      if (/\+\+|--|=/.test(text) && !this.assigned.has(name) && !/^\d/.test(name)) this.assigned.set(name, false);
    }
  }

  /** Every name that is written anywhere in `root` is taken to be looked into. */
  #inspect(root: object): void {
    walk({ root }, (node) => {
      const { type = '', ...fields } = node;
      if (type.endsWith('Substitution') || TEXT.test(type)) return false;
      const texts = Object.values(fields).filter((value) => typeof value === 'string');
      for (const [name] of texts.join(' ').matchAll(NAMES)) {
        this.#inspected.add(name);
        if (type.startsWith('Arith')) this.inArithmetic.add(name);
      }
      this.readsStatus ||= texts.some((text) => text === '?' || STATUS.test(text));
      this.readsLastWord ||= node.parameter === '_';
      this.listsNames ||= type === 'VarNamePrefix';
      this.mayExit ||= type === 'ErrorIfUnset' || (type === 'ArithBracedExpansion' && texts.join().includes('?'));
      if (COMPARES_NUMBERS.test(String(node.operator))) for (const name of namesIn(node)) this.calculated.add(name);
      this.#noteAssignment(node as Assigning);
    });
  }

  #noteAssignment({
    type,
    parameter = '',
    operation,
    operator,
    operand,
    variable,
    subscript,
    stringKey,
  }: Assigning): void {
    const [, name, index] = PARAMETER.exec(parameter) ?? [];
    if (index) this.#inspectSubscript(index);
    if (name && operation?.type === 'AssignDefault') this.assigned.set(name, Boolean(index));
    if (type === 'ArithAssignment') this.assigned.set(variable!, (subscript ?? stringKey) !== undefined);
    const counted = operator === '++' || operator === '--' ? operand : undefined;
    if (counted) this.assigned.set(counted.name ?? counted.array ?? '', !counted.name);
    if (operator === '=~') this.assigned.set('BASH_REMATCH', true);
  }
}

/** Every name that is written in a node or below it, whether or not as a variable. */
export function namesIn(root: object): string[] {
  const texts: string[] = [];
  walk(root, (node) => void texts.push(...Object.values(node).filter((value) => typeof value === 'string')));
  return texts.join(' ').match(NAMES) ?? [];
}

/** The variable that an argument of `local` or `declare` sets, where that is written out. */
export function declaredBy({ parts: [first] }: WordNode): { name: string; isArray: boolean } | undefined {
  const [, name, bracket] = (first?.type === 'Literal' && DECLARED.exec(first.value)) || [];
  return name ? { name, isArray: Boolean(bracket) } : undefined;
}

/** Whether more of this list has yet to stream. */
export function isUnfinished(statements: readonly StatementNode[]): boolean {
  const last = statements.at(-1)?.pipelines[0]?.commands[0];
  return last?.type === 'SimpleCommand' && literalOf(last.name) === UNFINISHED;
}

const known = new WeakMap<CommandNode, Facts>();

export function factsOf(node: CommandNode): Facts {
  if (!known.has(node)) known.set(node, new Facts(node));
  return known.get(node)!;
}
