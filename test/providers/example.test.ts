import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('the example launches a call before its message ends, writes after it, and answers', () => {
  const output = execFileSync(process.execPath, ['examples/providers/main.js'], { encoding: 'utf8' });
  expect(output).toMatch(/launched weather.*the message ends.*started saveNote.*the model says .*Reykjavik/s);
});
