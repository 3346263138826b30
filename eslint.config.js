import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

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
  {
    files: ['src/core/**', 'sandbox/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '/(agent|ai-sdk|cli|mcp|otel|pi|providers|serve|tools|trace)/',
              message: 'The core knows no provider, framework or CLI.',
            },
          ],
        },
      ],
    },
  },
);
