import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const CORE = ['common', 'limits', 'changes', 'calls', 'languages', 'repl'];
const LANGUAGES = ['javascript', 'python', 'bash'];
const OUTER = ['streaming', 'providers', 'agent', 'tools', 'trace', 'integrations', 'cli'];

function forbid(files, folders) {
  const patterns = [{ regex: `/(${folders.join('|')})/`, message: 'See the folders in docs/architecture.md.' }];
  return { files, rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', 'examples/cells'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: {
      globals: Object.fromEntries(Object.getOwnPropertyNames(globalThis).map((name) => [name, false])),
    },
  },
  {
    files: ['src/**/*.ts', 'sandbox/**/*.ts', 'bench/**/*.ts', 'viewer/**/*.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  // Imports point one way: each folder of the core knows only those before it in this list.
  ...CORE.map((folder, index) =>
    forbid([`src/${folder}/**`], [...CORE.slice(index + 1), ...OUTER, ...(folder === 'languages' ? [] : LANGUAGES)]),
  ),
  forbid(['sandbox/process/**'], ['src', ...LANGUAGES]),
  forbid(['sandbox/javascript/**'], ['src', 'python', 'bash']),
  forbid(['sandbox/python/**'], ['src', 'javascript', 'bash']),
  forbid(['sandbox/bash/**'], ['src', 'javascript', 'python']),
);
