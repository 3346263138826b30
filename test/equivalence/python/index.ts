import type { PlainPython } from '../../support/plain-python.js';
import type { Dialect } from '../dialect.js';
import type { Variable } from '../scope.js';
import { VARIABLES } from '../world.js';
import { featuredStatement } from './featured.js';
import { declaration, ending, printStatements, statement } from './statements.js';

const IMPORTS = `import asyncio, contextlib, dataclasses, functools, itertools, json, random, re, time
from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor, as_completed
`;

/** Other messages differ from one version of Python to the next. Generated code raises `RuntimeError` itself. */
const ERRORS_WITH_MESSAGES = ['ToolError', 'RuntimeError'];

function readBack({ name, type }: Variable): string {
  return type === 'box' ? `${name}.text` : type === 'helper' ? `callable(${name})` : name;
}

export function pythonDialect(python: () => PlainPython): Dialect {
  return {
    ...{ declaration, statement, featuredStatement, ending },
    language: 'python',
    oracleName: 'python3',
    kinds: [
      'neighbours',
      'stamps',
      'children',
      'approvals',
      'listener-aborts',
      'kills',
      'snapshots',
      'suspensions',
      'pending-keys',
      'promises',
    ],
    printCell: (statements, scope, redeclared) =>
      IMPORTS + (redeclared ? `${redeclared} = "again"\n` : '') + printStatements(statements, scope),
    printState(shown, cleared) {
      const state = `{${shown.map((variable) => `"${variable.name}": ${readBack(variable)}`).join(', ')}}`;
      const resets = cleared.map(({ name }) =>
        name in VARIABLES ? `${name} = ${JSON.stringify(VARIABLES[name])}` : `del ${name}`,
      );
      return resets.length > 0 ? [`state = ${state}`, ...resets, 'state'].join('\n') : state;
    },
    async openOracle(tools) {
      const repl = await python().open({ tools, variables: VARIABLES });
      return {
        ...repl,
        async run(source, options) {
          const { error, ...result } = await repl.run(source, options);
          return {
            ...result,
            error: error && (ERRORS_WITH_MESSAGES.includes(error.name) ? error : { name: error.name }),
          };
        },
      };
    },
  };
}
