// Reads a cell from top to bottom, and notes for each call where its arguments come from and what decides whether it is
// made. It goes through both arms of a branch, twice through a loop, and through a function's body at each call to it.
//
//     const a = await f(1);       a is the result of f on line 1
//     const b = await f(2);
//     await g({ a, b }.a);        the arguments of g on line 3 come from f on line 1
import type {
  AnyNode,
  ArrayExpression,
  CallExpression,
  Class,
  Function as FunctionNode,
  Identifier,
  NewExpression,
  ObjectExpression,
} from 'acorn';
import { entryFunction, unexported } from '../../syntax/nodes.js';
import type { Statement } from '../../syntax/stream.js';
import { lineCounter } from '../line-counter.js';
import { CallSites } from './call-sites.js';
import { KNOWN, choose, mix, type Flow, type Flows, type Routine, type Holder } from './flows.js';

interface Scope {
  names: Map<string, Holder>;
  outer: Scope | undefined;
  /** The scope of the function, which holds each `var`. */
  home?: Scope;
  lineOf(offset: number): number;
}

/** A jump, and the tests on the way to it. */
interface Exit {
  type: AnyNode['type'];
  value: Flow;
  tests: Flow[];
}

/** A function that calls itself is followed this deep, which is enough for a result to come round as an argument. */
const MAX_RECURSION = 2;

function inner(outer: Scope): Scope {
  return { names: new Map(), outer, home: outer.home ?? outer, lineOf: outer.lineOf };
}

function literalOf(node: AnyNode | undefined): string | undefined {
  return node?.type === 'Literal' ? String(node.value) : undefined;
}

export class FlowReader {
  readonly calls: CallSites;
  readonly #flows: Flows;
  /** Whether a `throw` that might happen casts doubt on what follows it. */
  readonly #cautious: boolean;
  readonly #globals = new Map<string, Holder>();
  readonly #running = new Map<FunctionNode, number>();
  readonly #called = new Set<FunctionNode>();
  readonly #made = new Map<FunctionNode, Routine>();
  /** The jumps so far in the function that is being read. */
  #exits: Exit[] = [];

  constructor(flows: Flows, tools: ReadonlySet<string>, cautious: boolean) {
    this.#flows = flows;
    this.#cautious = cautious;
    this.calls = new CallSites(flows, tools);
  }

  read(statements: Statement[]): void {
    const parts = statements.map((statement) => ({
      node: unexported(statement.node),
      entry: entryFunction(statement.node, statements.length === 1),
      scope: { names: this.#globals, outer: undefined, lineOf: lineCounter(statement) },
    }));
    for (const { node, scope } of parts) this.#hoist(node, scope);
    for (const { node, entry, scope } of parts) {
      if (entry) this.#function(entry, scope).call(KNOWN, [this.calls.outside('tools')], 0);
      else this.#visit(node, scope);
    }
    // The shadow may have run a function in a way that this reading missed.
    this.#flows.conditions = undefined;
    for (const [node, routine] of this.#made) if (!this.#called.has(node)) routine.call(KNOWN, [], 0);
  }

  #hoist(node: AnyNode | undefined, scope: Scope): void {
    if (node?.type === 'FunctionDeclaration' && node.id)
      scope.names.set(node.id.name, { value: this.#function(node, scope) });
  }

  #slot(name: string, scope: Scope | undefined): Holder {
    for (; scope; scope = scope.outer) if (scope.names.has(name)) return scope.names.get(name)!;
    this.#globals.set(name, { value: this.calls.outside(name) });
    return this.#globals.get(name)!;
  }

  #visit(node: AnyNode | null | undefined, scope: Scope): Flow {
    if (!node) return KNOWN;
    const flows = this.#flows;
    const visit = (part: AnyNode | null | undefined): Flow => this.#visit(part, scope);
    const whole = (part: AnyNode): Flow => flows.whole(visit(part));
    flows.spend();
    switch (node.type) {
      case 'Identifier':
        return node.name === 'undefined' ? KNOWN : flows.read(this.#slot(node.name, scope));
      case 'ThisExpression':
        return this.#slot('this', scope).value;
      case 'Super':
        return this.#slot('super', scope).value;
      case 'ExpressionStatement':
      case 'ChainExpression':
        return visit(node.expression);
      case 'AwaitExpression':
        return visit(node.argument);
      case 'SequenceExpression':
        return node.expressions.map(visit).at(-1)!;
      case 'TemplateLiteral':
        return mix(node.expressions.map(whole));
      case 'TaggedTemplateExpression':
        return this.calls.call(
          visit(node.tag),
          KNOWN,
          [KNOWN, ...node.quasi.expressions.map(visit)],
          scope.lineOf(node.start),
        );
      case 'UnaryExpression':
        return node.operator === 'void' ? (visit(node.argument), KNOWN) : mix([visit(node.argument)]);
      case 'BinaryExpression':
        return mix([node.left, node.right].map(node.operator === '+' ? whole : visit));
      case 'LogicalExpression': {
        const left = visit(node.left);
        return choose(left, [left, flows.under(left, () => visit(node.right))]);
      }
      case 'ConditionalExpression': {
        const test = visit(node.test);
        return choose(
          test,
          [node.consequent, node.alternate].map((arm) => flows.under(test, () => visit(arm))),
        );
      }
      case 'MemberExpression':
        return this.#part(visit(node.object), this.#key(node.property, node.computed, scope));
      case 'ArrayExpression':
      case 'ObjectExpression':
        return this.#literal(node, scope);
      case 'SpreadElement': {
        const list = visit(node.argument);
        return choose(flows.shape(list), [flows.element(list)]);
      }
      case 'UpdateExpression':
        return this.#assign(node.argument, visit(node.argument), scope);
      case 'AssignmentExpression': {
        if (node.operator === '=') return this.#assign(node.left, visit(node.right), scope);
        const old = visit(node.left);
        if (!/^[&|?]{2}/.test(node.operator)) return this.#assign(node.left, mix([old, whole(node.right)]), scope);
        return choose(old, [old, flows.under(old, () => this.#assign(node.left, visit(node.right), scope))]);
      }
      case 'CallExpression':
      case 'NewExpression':
        return this.#call(node, scope);
      case 'FunctionExpression':
      case 'ArrowFunctionExpression':
        return this.#function(node, scope);
      case 'ClassExpression':
        return this.#class(node, scope);
      case 'YieldExpression':
        flows.store(this.#slot('yield', scope).value, undefined, visit(node.argument));
        return KNOWN;
      default:
        this.#statement(node, scope);
        return KNOWN;
    }
  }

  #statement(node: AnyNode, outer: Scope): void {
    const flows = this.#flows;
    const visit = (part: AnyNode | null | undefined): Flow => this.#visit(part, outer);
    switch (node.type) {
      case 'BlockStatement': {
        const scope = inner(outer);
        for (const part of node.body) this.#hoist(part, scope);
        return node.body.forEach((part) => this.#visit(part, scope));
      }
      case 'VariableDeclaration':
        for (const { id, init } of node.declarations)
          this.#assign(id, visit(init), outer, node.kind === 'var' ? (outer.home ?? outer) : outer);
        return;
      case 'ClassDeclaration':
        return void (node.id && outer.names.set(node.id.name, { value: this.#class(node, outer) }));
      case 'LabeledStatement':
        return void visit(node.body);
      case 'IfStatement':
        return this.#branch(visit(node.test), [[node.consequent], [node.alternate]], outer, []);
      case 'SwitchStatement': {
        const arms = node.cases.map(({ consequent }) => consequent);
        return this.#branch(visit(node.discriminant), arms, inner(outer), ['BreakStatement']);
      }
      case 'TryStatement': {
        const scope = inner(outer);
        visit(node.block);
        if (node.handler?.param) this.#assign(node.handler.param, KNOWN, scope, scope);
        if (node.handler) this.#branch(KNOWN, [[node.handler.body]], scope, []);
        return void visit(node.finalizer);
      }
      case 'ForStatement':
      case 'WhileStatement':
      case 'DoWhileStatement': {
        const scope = inner(outer);
        const [init, update] = node.type === 'ForStatement' ? [node.init, node.update] : [];
        this.#visit(init, scope);
        return this.#loop(() => this.#visit(node.test, scope), [node.body, update], scope);
      }
      case 'ForOfStatement':
      case 'ForInStatement': {
        const [scope, list, { left }] = [inner(outer), visit(node.right), node];
        const next = (): Flow => {
          const value = node.type === 'ForOfStatement' ? flows.next(list) : flows.shape(list);
          if (left.type === 'VariableDeclaration') this.#assign(left.declarations[0]!.id, value, scope, scope);
          else this.#assign(left, value, scope);
          return flows.shape(list);
        };
        return this.#loop(next, [node.body], scope);
      }
      case 'ReturnStatement':
      case 'ThrowStatement':
      case 'BreakStatement':
      case 'ContinueStatement': {
        const value = 'argument' in node ? visit(node.argument) : KNOWN;
        if (node.type !== 'ThrowStatement' || this.#cautious) this.#exits.push({ type: node.type, value, tests: [] });
      }
    }
  }

  /**
   * Reads code that runs if `test` allows. A jump in it that is not among `caught` also decides whether what follows
   * runs.
   */
  #region(test: Flow, loop: boolean, caught: Exit['type'][], read: () => void): Flow[] {
    const first = this.#exits.length;
    this.#flows.under(test, read, loop);
    const exits = this.#exits.splice(first).filter(({ type }) => !caught.includes(type));
    for (const exit of exits) this.#exits.push({ ...exit, tests: [test, ...exit.tests] });
    return exits.map(({ tests }) => mix([test, ...tests]));
  }

  #branch(test: Flow, arms: (AnyNode | null | undefined)[][], scope: Scope, caught: Exit['type'][]): void {
    const tests = arms.flatMap((arm) =>
      this.#region(test, false, caught, () => arm.forEach((part) => this.#visit(part, scope))),
    );
    if (tests.length > 0) this.#flows.assume(mix(tests));
  }

  /** The second round finds what the first leaves for later ones. */
  #loop(test: () => Flow, parts: (AnyNode | null | undefined)[], scope: Scope): void {
    const round = (): void => parts.forEach((part) => this.#visit(part, scope));
    const first = this.#exits.length;
    const rounds = (): void => {
      const breaks = this.#region(KNOWN, true, ['ContinueStatement'], round);
      this.#region(mix([test(), ...breaks]), true, ['ContinueStatement'], round);
    };
    const returns = this.#region(test(), true, ['BreakStatement'], rounds);
    if (this.#exits.length > first) this.#flows.assume(mix(returns));
  }

  #key(key: AnyNode, computed: boolean, scope: Scope): string | Flow {
    if (key.type === 'PrivateIdentifier') return `#${key.name}`;
    return literalOf(key) ?? (computed ? this.#flows.whole(this.#visit(key, scope)) : (key as Identifier).name);
  }

  #part(holder: Flow, key: string | Flow): Flow {
    if (typeof key !== 'string') return this.#flows.element(holder, key);
    return key === 'length' ? this.#flows.shape(holder) : this.#flows.field(holder, key);
  }

  #literal(node: ArrayExpression | ObjectExpression, scope: Scope): Flow {
    const isList = node.type === 'ArrayExpression';
    const parts: (AnyNode | null)[] = isList ? node.elements : node.properties;
    const flows = this.#flows;
    const made = flows.container();
    let spread = false;
    for (const [index, part] of parts.entries()) {
      if (part?.type === 'SpreadElement') {
        const source = this.#visit(part.argument, scope);
        flows.store(made, flows.shape(source), isList ? flows.next(source) : flows.element(source));
        spread = true;
      } else if (part?.type === 'Property') {
        flows.store(made, this.#key(part.key, part.computed, scope), this.#visit(part.value, scope));
      } else flows.store(made, spread ? undefined : String(index), this.#visit(part, scope));
    }
    return made;
  }

  /** With `declaring`, the names in the pattern are new variables of that scope. */
  #assign(pattern: AnyNode | null, value: Flow, scope: Scope, declaring?: Scope): Flow {
    const flows = this.#flows;
    const assign = (part: AnyNode | null, given: Flow): void => void this.#assign(part, given, scope, declaring);
    switch (pattern?.type) {
      case 'Identifier':
        if (declaring) declaring.names.set(pattern.name, { value });
        else flows.write(this.#slot(pattern.name, scope), value);
        break;
      case 'MemberExpression':
        flows.store(this.#visit(pattern.object, scope), this.#key(pattern.property, pattern.computed, scope), value);
        break;
      case 'AssignmentPattern':
        assign(pattern.left, choose(value, [value, this.#visit(pattern.right, scope)]));
        break;
      case 'RestElement':
        assign(pattern.argument, flows.container([flows.element(value, KNOWN)], [flows.shape(value)]));
        break;
      case 'ArrayPattern':
        for (const [index, part] of pattern.elements.entries())
          assign(part, part?.type === 'RestElement' ? value : flows.field(value, String(index)));
        break;
      case 'ObjectPattern':
        for (const part of pattern.properties) {
          if (part.type === 'RestElement') assign(part, value);
          else assign(part.value, this.#part(value, this.#key(part.key, part.computed, scope)));
        }
    }
    return value;
  }

  #call({ callee, arguments: given, start, type }: CallExpression | NewExpression, scope: Scope): Flow {
    const args = (): Flow[] => given.map((argument) => this.#visit(argument, scope));
    const line = scope.lineOf(start);
    if (callee.type !== 'MemberExpression') {
      const fresh = type === 'NewExpression' ? this.#flows.container() : undefined;
      const receiver = callee.type === 'Super' ? this.#slot('this', scope).value : (fresh ?? KNOWN);
      return this.calls.call(this.#visit(callee, scope), receiver, args(), line);
    }
    const receiver = this.#visit(callee.object, scope);
    const key = this.#key(callee.property, callee.computed, scope);
    if (typeof key !== 'string') return this.calls.call(this.#part(receiver, key), receiver, args(), line);
    return this.calls.method(receiver, key, args(), literalOf(given[0]), line);
  }

  #function(node: FunctionNode, outer: Scope): Routine {
    const call: Routine['call'] = (receiver, args) => {
      const depth = this.#running.get(node) ?? 0;
      if (depth === MAX_RECURSION) return KNOWN;
      this.#called.add(node);
      this.#running.set(node, depth + 1);
      const result = this.#run(node, { names: new Map(), outer, lineOf: outer.lineOf }, receiver, args);
      this.#running.set(node, depth);
      return result;
    };
    const routine: Routine = { kind: 'routine', call };
    if (!this.#made.has(node)) this.#made.set(node, routine);
    return routine;
  }

  #run(node: FunctionNode, scope: Scope, receiver: Flow, args: Flow[]): Flow {
    const flows = this.#flows;
    const [exits, conditions] = [this.#exits, flows.conditions];
    const yielded = flows.container();
    this.#exits = [];
    if (node.type !== 'ArrowFunctionExpression') scope.names.set('this', { value: receiver });
    if (node.generator) scope.names.set('yield', { value: yielded });
    for (const [index, param] of node.params.entries())
      this.#assign(
        param,
        param.type === 'RestElement' ? flows.container(args.slice(index)) : (args[index] ?? KNOWN),
        scope,
        scope,
      );
    const value = this.#visit(node.body, scope);
    const returns = this.#exits.filter(({ type }) => type === 'ReturnStatement');
    const thrown = this.#exits.filter(({ type }) => type === 'ThrowStatement').flatMap(({ tests }) => tests);
    [this.#exits, flows.conditions] = [exits, conditions];
    if (thrown.length > 0) flows.assume(mix(thrown));
    if (node.generator) return yielded;
    if (node.body.type !== 'BlockStatement') return value;
    return choose(
      mix(returns.flatMap(({ tests }) => tests)),
      returns.map((exit) => exit.value),
    );
  }

  /** A class is a function that gives its receiver its fields and methods. */
  #class(node: Class, outer: Scope): Routine {
    const parent = this.#visit(node.superClass, outer);
    const call: Routine['call'] = (instance, args, line) => {
      const scope = inner(outer);
      let construct = parent;
      const fill = (): void => {
        for (const member of node.body.body) {
          if (member.type === 'StaticBlock' || member.static || !member.value) continue;
          const value = this.#visit(member.value, scope);
          if (member.type === 'MethodDefinition' && member.kind === 'constructor') construct = value;
          else if (member.type === 'PropertyDefinition' || member.kind === 'method')
            this.#flows.store(instance, this.#key(member.key, member.computed, scope), value);
        }
      };
      // The parent's members go in first, so that the class's own replace them.
      const callParent: Routine['call'] = (_, given) => {
        if (parent.kind === 'routine') parent.call(instance, given, line);
        fill();
        return KNOWN;
      };
      scope.names.set('this', { value: instance }).set('super', { value: { kind: 'routine', call: callParent } });
      fill();
      if (construct === parent) callParent(instance, args, line);
      else if (construct.kind === 'routine') construct.call(instance, args, line);
      return instance;
    };
    return { kind: 'routine', call };
  }
}
