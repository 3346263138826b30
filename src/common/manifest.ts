import { createRequire } from 'node:module';

export const { description, version } = createRequire(import.meta.url)('sptc/package.json') as Record<
  'description' | 'version',
  string
>;
