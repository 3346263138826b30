// Remakes docs/timeline.png: runs the demo, and takes a picture of its two traces side by side.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readTrace, renderTracePage } from 'sptc/trace';
import { launchChromium } from './chromium.js';

const folder = mkdtempSync(join(tmpdir(), 'sptc-'));
execFileSync(process.execPath, ['examples/demo.js', '--trace', join(folder, 'demo.jsonl')], { stdio: 'inherit' });
const traces = await Promise.all(['demo.off.jsonl', 'demo.jsonl'].map((name) => readTrace(join(folder, name))));
rmSync(folder, { recursive: true });

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1240, height: 810 }, deviceScaleFactor: 1.5 });
await page.setContent(renderTracePage(traces));
await page.locator('h1').evaluate((heading) => heading.append(': the demo, with a simulated model and tools'));
// The moment at which the first model call launches, while the loop is still being written.
await page
  .getByRole('slider')
  .fill(String(traces[1].spans[0].children.find(({ tool }) => tool === 'llm').times.launched.toFixed(0)));
await page.getByRole('slider').blur();
await page.screenshot({ path: 'docs/timeline.png' });
await browser.close();
