// The statements of generated bash. They keep to what docs/bash.md does not list as a difference. Only the main shell
// writes, and jobs print to files or not at all, so that timing never decides what a program does.
import fc from 'fast-check';
import type { Kind } from '../kinds.js';
import { code, declare, inner, literal, variable, when, within, type Code, type Piece, type Scope } from '../scope.js';
import { condition, file, items, listName, number, path, producer, string } from './words.js';

export function printStatements(statements: Code[], scope: Scope): string {
  return statements.map((statement) => statement(scope)).join(scope.semicolons ? '; ' : '\n');
}

const assign = (name: string, value: string) => `${name}=${value}`;
/** `@@` in the source stands for the new variable's name. */
const named = (name: string, source: string) => source.replaceAll('@@', name);

export const declaration = fc.oneof(
  declare('string', string, assign, true),
  declare('string', code`$(${producer})`, assign, true),
  declare('string', code`read -r @@ _ <<< ${string}`, named, true),
  declare('string', code`printf -v @@ '%s.' ${string}`, named, true),
  declare('number', code`$((${number}))`, assign, true),
  declare('list', code`(${items})`, assign, true),
  declare('list', code`mapfile -t @@ < <(${producer})`, named, true),
  declare('map', code`declare -gA @@; @@[key]=${string}`, named),
);

const target = (type: 'string' | 'number' | 'list') => variable(type, `v_${type}`, { assignable: true });
const mutation = fc.oneof(
  code`${target('string')}=${string}`,
  code`${target('string')}+=${string}`,
  code`((${target('number')} += ${number}))`,
  code`${target('list')}+=(${string})`,
  code`${target('list')}[0]=${string}`,
  code`${producer} 2>/dev/null ${literal('>', '>>')} c.txt; cp c.txt ${file}`,
  code`echo ${string} ${literal('>', '>>')} ${file}`,
  code`{ echo ${string}; ${producer}; } 2>/dev/null >> c.txt; cat c.txt`,
  code`rm -f ${file}`,
);

export const print = code`echo ${string}`;
const together = fc.oneof(
  code`ask ${literal('j', '"$topic"')} > a.txt 2>&1 & narrow k > b.txt 2>&1 & wait; cat a.txt b.txt`,
  code`printf '%s\\n' "\${${listName}[@]:0:3}" | tr -cd 'a-z0-9\\n' | xargs -P 3 -I{} ask 'x {}' 2>/dev/null | sort`,
  code`for item in 1 2; do ask "$item$topic" 2>/dev/null & done | sort`,
);
const write = fc.oneof(
  code`save --path ${path} --text ${string}`,
  literal('clearFolder now', 'shout now', 'sleep 0.001'),
);
const helperCall = when(
  ({ variables }) => variables.some(({ type }) => type === 'helper'),
  code`${variable('helper', '')} ${string}`,
  print,
);
const exit = fc.oneof(
  when(({ loops }) => loops.length > 0, literal('break', 'continue'), literal(':')),
  when(({ canAwait }) => canAwait, literal(':'), literal('return 0', 'return 1')),
);
const check = code`${condition} ${literal('&&', '||')} ${exit}`;
const status = code`${condition}; echo "$(ask "status $?")"`;
const simple = fc.oneof(
  print,
  producer,
  declaration,
  declaration,
  mutation,
  mutation,
  write,
  check,
  helperCall,
  fc.oneof(together, status),
);

function compound(statement: Piece, leaf: Piece = simple): Piece {
  const statements = fc.array(statement, { minLength: 1, maxLength: 3 }).map(
    (parts): Code =>
      (scope) =>
        printStatements(parts, scope),
  );
  const block = within({}, [], statements);
  const loop = (type: 'string' | 'number', head: Piece, tail: Piece = literal('')): Piece =>
    fc.tuple(head, statements, tail).map(([printHead, printBody, printTail]) => (scope) => {
      const name = scope.freshName();
      const [start, end] = [named(name, printHead(scope)), printTail(scope)];
      return `${start}\n${printBody(inner(scope, { loops: [name] }, [{ name, type }]))}\ndone${end}`;
    });
  const body = within({ canAwait: false, loops: [] }, [{ name: 'text', type: 'string' }], statements);
  return fc.oneof(
    { withCrossShrink: true },
    ...[leaf, leaf, leaf, leaf],
    loop('string', code`for @@ in ${items}; do`),
    fc.oneof(
      loop('number', literal('for ((@@ = 0; @@ < 2; @@++)); do')),
      loop('number', code`@@=0; while ((@@++ < 2)) && { ${condition}; }; do`),
      loop('string', literal('while IFS= read -r @@; do'), code` <<< ${string}`),
    ),
    fc.oneof(
      code`if ${condition}; then\n${block}\nfi`,
      code`if ${condition}; then\n${block}\n${fc.oneof(literal('else'), code`elif ${condition}; then`)}\n${block}\nfi`,
      code`case ${string} in\n*[0-7])\n${block}\n;;\n*)\n${block}\n;;\nesac`,
    ),
    declare('helper', code`@@() {\nlocal text=$1\n${body}\n}`, named),
  );
}

export const statement = compound(compound(simple));

const note = literal('note/0', 'note/0', 'note/1');

/** A change to a file or a note, and then a read of the same one. */
function calling(tools: string[], name: Piece, reader: string): Piece {
  return fc.tuple(fc.constantFrom(...tools), name, string).map(([tool, printName, printText]) => (scope) => {
    return `${tool} --path ${printName(scope)} --text ${printText(scope)}; ${reader} ${printName(scope)}`;
  });
}

const BY_KIND: Partial<Record<Kind, Piece>> = {
  stamps: fc.oneof(code`peek ${note}`, calling(['scribble'], note, 'peek')),
  children: fc.oneof(code`consult ${string}`, code`survey ${path}`, calling(['delegate', 'commission'], path, 'load')),
  approvals: calling(['sign', 'peekIfAllowed'], note, 'peek'),
};

const featured = fc
  .tuple(fc.nat(2), fc.record(BY_KIND as Record<string, Piece>), fc.oneof(together, write))
  .map(([choice, byKind, otherwise]): Code => {
    return (scope) => (byKind[scope.kinds[choice % scope.kinds.length]] ?? otherwise)(scope);
  });

export const featuredStatement = fc.oneof(featured, compound(fc.oneof(featured, simple), featured));
