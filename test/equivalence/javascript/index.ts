import { createPlainRepl } from '../../support/plain-repl.js';
import type { Dialect, PlainTool } from '../dialect.js';
import { KINDS } from '../kinds.js';
import type { Variable } from '../scope.js';
import { VARIABLES } from '../world.js';
import { declaration, ending, featuredStatement, printStatements, statement } from './statements.js';

function readBack({ name, type }: Variable): string {
  if (type === 'promise') return `await ${name}.catch((error) => error.name)`;
  return type === 'box' ? `${name}.text` : type === 'helper' || type === 'formatter' ? `typeof ${name}` : name;
}

const asFunction = ({ call, blocking }: PlainTool) => (blocking ? call : async (...args) => call(...args));

export const javascript: Dialect = {
  ...{ declaration, statement, featuredStatement, ending },
  language: 'javascript',
  oracleName: 'plain JavaScript',
  kinds: KINDS,
  printCell: (statements, scope, redeclared) =>
    (redeclared ? `let ${redeclared} = "again";\n` : '') + printStatements(statements, scope),
  printState(shown, cleared) {
    const state = `({ ${shown.map((variable) => `${variable.name}: ${readBack(variable)}`).join(', ')} })`;
    const resets = cleared.map(({ name }) => `${name} = ${JSON.stringify(VARIABLES[name])};`);
    return resets.length > 0 ? `try { return ${state}; } finally { ${resets.join(' ')} }` : state;
  },
  openOracle: (tools) =>
    createPlainRepl({
      tools: Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, asFunction(tool)])),
      globals: { ...structuredClone(VARIABLES), setTimeout: setImmediate },
    }),
};
