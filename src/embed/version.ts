import { createRequire } from 'node:module';

export const { version } = createRequire(import.meta.url)('sptc/package.json') as { version: string };
