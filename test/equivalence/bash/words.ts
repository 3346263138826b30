// The words and conditions of generated bash. A string is one quoted word, and a number is arithmetic.
import fc from 'fast-check';
import { code, literal, variable, type Piece } from '../scope.js';

export const stringName = variable('string', 'topic');
export const listName = variable('list', 'words');
export const path = literal('dir/0', 'dir/0', 'dir/1', 'top');
export const file = literal('a.txt', 'b.txt');

const simpleString = fc.oneof(code`"$${stringName}"`, code`"$${stringName}"`, literal('"a"', "'b c'", '"é"'));
const simpleNumber = fc.oneof(variable('number', '2'), literal('0', '1', '3'));
const filter = literal(
  'tr a-f A-F',
  'wc -c',
  "sed 's/[0-4]/_/g'",
  "grep -c '[0-7]$'",
  'tr -cd 0-9',
  "awk '{ print NF, $1 }'",
  'sort -r | head -n 1',
  'tail -n 1',
  'cat',
);

/** A command that prints, and changes nothing. */
export function producerOf(word: Piece): Piece {
  const call = fc.oneof(
    code`ask ${word}`,
    code`ask ${word}`,
    code`narrow ${word}`,
    code`show ${word} ${simpleString}`,
    code`show --first ${word} --second b`,
    code`ask <<< ${word}`,
    code`echo ${word} | ask`,
    code`lookUp ${word} | cut -c 10-13`,
    code`load ${path}`,
  );
  return fc.oneof(call, call, code`${call} | ${filter}`, code`echo ${word} | ${filter}`, code`cat ${file} 2>/dev/null`);
}

function stringOf(inner: Piece): Piece {
  return fc.oneof(
    simpleString,
    code`"$(${producerOf(inner)})"`,
    code`"$(${producerOf(inner)})"`,
    code`${inner}-${simpleString}`,
    code`"\${${stringName}${literal(':0:2', ':1', '^^', '//[0-7]/x', '#?', '%%[a-f]*', ':-none', ':+some')}}"`,
    code`"\${#${stringName}}"`,
    code`"\${${listName}[${literal('0', '1', '*')}]}"`,
    code`"$((${simpleNumber} + \${#${listName}[@]}))"`,
  );
}

export const string = stringOf(stringOf(simpleString));
export const producer = producerOf(stringOf(simpleString));

export const number = fc.oneof(
  simpleNumber,
  code`${simpleNumber} * 2 + \${#${stringName}}`,
  code`${simpleNumber} + $(ask ${simpleString} 2>/dev/null | wc -c)`,
);

export const items = fc.oneof(
  code`"\${${listName}[@]:0:2}"`,
  code`${string} ${simpleString}`,
  code`$(ask ${simpleString} | fold -w 2)`,
  literal('1 2 3', '{x,y}'),
);

const test = fc.oneof(
  code`[[ $(judge ${string}) == true ]]`,
  code`[[ ${string} == *[0-7] ]]`,
  code`[ -n ${string} ]`,
  code`[[ -s ${file} ]]`,
  code`((${simpleNumber} % 2))`,
  code`grep -q '[a-f]$' <<< ${string}`,
  code`ask ${string} >/dev/null 2>&1`,
);

export const condition = fc.oneof(test, test, code`! ${test}`, code`${test} ${literal('&&', '||')} ${test}`);
