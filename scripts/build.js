// Builds dist/: the host's modules, the sandbox processes, the scripts that run inside isolates, and declarations.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';

const common = { outdir: 'dist', outbase: '.', target: 'es2023', logLevel: 'warning' };

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    entryPoints: globSync(['src/**/*.ts', 'sandbox/process/*.ts', 'sandbox/*/common/*.ts']),
    format: 'esm',
  }),
  build({
    ...common,
    entryPoints: globSync('sandbox/*/*/main.ts'),
    bundle: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
  }),
  // An isolate has no module loader, so each of its scripts is one file that leaves its exports in `exported`.
  build({
    ...common,
    entryPoints: globSync('sandbox/*/guest/*/index.ts'),
    bundle: true,
    format: 'iife',
    globalName: 'exported',
    minifyWhitespace: true,
  }),
  build({ ...common, entryPoints: globSync('viewer/main.{ts,css}'), bundle: true, format: 'iife', minify: true }),
]);
for (const source of globSync('sandbox/python/guest/**/*.py')) cpSync(source, `dist/${source}`);
for (const bin of globSync('dist/src/cli/main.js')) chmodSync(bin, 0o755);
if (!process.argv.includes('--no-types')) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { stdio: 'inherit' });
}
