import { openPlainBash } from '../../support/plain-bash.js';
import type { Dialect } from '../dialect.js';
import type { Variable } from '../scope.js';
import { VARIABLES } from '../world.js';
import { declaration, featuredStatement, print, printStatements, statement } from './statements.js';

const FIRST_VALUES = `topic=${VARIABLES.topic}; words=(${VARIABLES.words.join(' ')})`;

function readBack({ name, type }: Variable): string {
  if (type === 'helper') return `type -t ${name}`;
  return type === 'map' ? `echo "${name} \${#${name}[@]} \${${name}[key]}"` : `printf '<%s>' ${name} "\${${name}[@]}"`;
}

export const bash: Dialect = {
  ...{ declaration, statement, featuredStatement },
  ending: print,
  language: 'bash',
  oracleName: "the machine's bash",
  kinds: ['stamps', 'children', 'approvals', 'listener-aborts', 'kills', 'snapshots', 'suspensions'],
  printCell: (statements, scope, redeclared) =>
    `${redeclared ? `${redeclared}=again\n` : ''}${printStatements(statements, scope)}`,
  printState(shown, cleared) {
    // A cell that was aborted may have set names that the oracle never came to.
    const reset = `unset \${!v*} item; rm -f *.txt; ${FIRST_VALUES}`;
    const files = shown.length > 0 ? ['cat *.txt 2>/dev/null'] : [];
    return [...shown.map(readBack), ...files, cleared.length > 0 ? reset : ':'].join('\n');
  },
  openOracle: (tools) =>
    openPlainBash({
      tools: Object.fromEntries(Object.entries(tools).map(([name, { call }]) => [name, call])),
      variables: VARIABLES,
    }),
};
