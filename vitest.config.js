import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Most tests wait for other processes, so even two cores can run three files at once.
  test: { include: ['test/**/*.test.ts'], testTimeout: 60_000, hookTimeout: 60_000, maxWorkers: 3 },
});
