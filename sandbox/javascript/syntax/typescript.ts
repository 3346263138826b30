import { SourceMap, createRequire, type SourceMapPayload } from 'node:module';
import { Script, createContext } from 'node:vm';
import type * as Sucrase from 'sucrase';

/** Sucrase backtracks, exponentially on some nested input, and this thread serves many REPLs. */
const TIME_LIMIT_MS = 2000;

const require = createRequire(import.meta.url);
const invoke = new Script('work()');
let context: { work?: () => unknown } | undefined;

function transform(source: string, options?: Partial<Sucrase.Options>): Sucrase.TransformResult {
  const sucrase = require('sucrase') as typeof Sucrase;
  context ??= createContext({});
  context.work = () =>
    sucrase.transform(source, {
      transforms: ['typescript'],
      disableESTransforms: true,
      keepUnusedImports: true,
      ...options,
    });
  return invoke.runInContext(context, { timeout: TIME_LIMIT_MS }) as Sucrase.TransformResult;
}

/** JavaScript with the same lines and comments. Throws a `SyntaxError` whose `pos` is an offset in `source`. */
export function stripTypes(source: string): string {
  return transform(source).code;
}

/** The column in `source` of a place in its stripped form. Lines count from 1 and columns from 0. */
export function typedColumn(source: string, line: number, column: number): number {
  const { sourceMap } = transform(source, { filePath: 'cell', sourceMapOptions: { compiledFilename: 'cell' } });
  const entry = new SourceMap(sourceMap as unknown as SourceMapPayload).findEntry(line - 1, column);
  return 'originalLine' in entry && entry.originalLine === line - 1 ? entry.originalColumn : column;
}
