// Opens a class's #private members to the copy. Only code inside the class can name them, so code is put there.
//
// Every class that has any gets a reader, for the copier:
//
//     class A { #n = 1 }      class A { static { $sptc.reader(this, (o) => #n in o && [[o.#n], {}]) } #n = 1 }
//
// A class that is made again from a copy also gets a *hatch*. While `hatch.blank` is set, constructing the class runs
// none of the model's code, and gives an object whose private fields the restorer can then write.
import { tokTypes, type AnyNode, type Class, type MethodDefinition, type Token } from 'acorn';
import { full, recursive } from 'acorn-walk';
import { HATCH, RUNTIME, mark } from '../common/marks.js';
import { Edits } from './edits.js';
import { isFunction } from './nodes.js';
import { parseFragment } from './parse.js';

const [TARGET, STATIC, VALUES] = ['O', 'S', 'V'].map((suffix) => RUNTIME + suffix);

function privateMembers(node: Class, isStatic: boolean): Record<'all' | 'fields' | 'methods', string[]> {
  const members = { all: [] as string[], fields: [] as string[], methods: [] as string[] };
  for (const member of node.body.body) {
    if (member.type === 'StaticBlock' || member.key.type !== 'PrivateIdentifier' || member.static !== isStatic)
      continue;
    const name = `#${member.key.name}`;
    members.all.push(name);
    if (member.type === 'PropertyDefinition') members.fields.push(name);
    else if (member.kind === 'method') members.methods.push(name);
  }
  return members;
}

export function hasPrivateMembers(node: Class): boolean {
  return node.body.body.some((member) => 'key' in member && member.key.type === 'PrivateIdentifier');
}

export function addReader(node: Class, edits: Edits): void {
  const read = (isStatic: boolean): string => {
    const { all, fields, methods } = privateMembers(node, isStatic);
    const values = fields.map((name) => `${TARGET}.${name}`);
    const named = methods.map((name) => `"${name}":${TARGET}.${name}`);
    return all.length > 0 ? `${all[0]} in ${TARGET}&&[[${values.join()}],{${named.join()}}]` : 'false';
  };
  const reader = `(${TARGET},${STATIC})=>${STATIC}?${read(true)}:${read(false)}`;
  edits.insert(node.body.start + 1, mark(`static{${RUNTIME}.reader(this,${reader})}`), true);
}

/** Whether a function or class uses a private name that a class around it declares. */
export function usesOuterPrivates(node: AnyNode, source: string): boolean {
  if (!source.slice(node.start, node.end).includes('#')) return false;
  const used = new Set<string>();
  const declared = new Set<string>();
  const use = (name: AnyNode): unknown => name.type === 'PrivateIdentifier' && used.add(name.name);
  full(node, (inner) => {
    if (inner.type === 'MemberExpression') use(inner.property);
    else if (inner.type === 'BinaryExpression') use(inner.left);
    else if ('key' in inner && inner.key.type === 'PrivateIdentifier') declared.add(inner.key.name);
  });
  return [...used].some((name) => !declared.has(name));
}

function guardConstructor({ value }: MethodDefinition, derived: boolean, tokens: Token[], edits: Edits): void {
  const guard = `if(${HATCH}.blank)return${derived ? ' super()' : ''};`;
  const isName = (param: AnyNode): boolean =>
    (param.type === 'RestElement' ? param.argument : param).type === 'Identifier';
  if (value.params.every(isName)) return edits.insert(value.body.start + 1, mark(guard));
  // Defaults and patterns would run before the guard, so the constructor as written becomes an arrow function.
  const optional = value.params.findIndex(({ type }) => type === 'AssignmentPattern' || type === 'RestElement');
  const names = value.params.slice(0, optional < 0 ? undefined : optional).map((_, index) => RUNTIME + index);
  edits.wrap(value, mark(`(${names.join()}){${guard}return(`), mark(')(...arguments)}'));
  edits.insert(tokens.findLast(({ end }) => end <= value.body.start)!.end, mark('=>'));
}

/** Gives the hatch to the outermost class in `code`, which either transform has compiled. */
export function addHatch(code: string): string {
  const tokens: Token[] = [];
  let node: Class | undefined;
  recursive(
    parseFragment(code, (token) => tokens.push(token)),
    null,
    { Class: (found) => void (node ??= found) },
  );
  if (!node || !hasPrivateMembers(node)) return code;
  const edits = new Edits(code);
  for (const member of node.body.body) {
    if (member.type === 'MethodDefinition' && member.kind === 'constructor')
      guardConstructor(member, Boolean(node.superClass), tokens, edits);
    if (member.type !== 'PropertyDefinition' || !member.value || isFunction(member.value)) continue;
    const equals = tokens.find(({ type, start }) => type === tokTypes.eq && start >= member.key.end)!;
    edits.insert(equals.end, mark(`${HATCH}.blank?void 0:`));
  }
  const write = (isStatic: boolean): string =>
    privateMembers(node!, isStatic)
      .fields.map((name, index) => `${TARGET}.${name}=${VALUES}[${index}];`)
      .join('');
  const writer = `(${TARGET},${VALUES})=>{if(${TARGET}===this){${write(true)}}else{${write(false)}}}`;
  const inside = `{derived:${Boolean(node.superClass)},write:${writer},evaluate:(${VALUES})=>eval(${VALUES})}`;
  edits.insert(node.body.start + 1, mark(`static{${HATCH}.open(this,${inside})}`));
  return edits.toString();
}
