import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { executablePath, launchChromium } from '../../scripts/chromium.js';
import { readTrace, renderTracePage } from '../../src/trace/index.js';
import { call, cell, mixed, scratch, traceText } from './scripted.js';

test('a page shows one or two traces', () => {
  expect(() => renderTracePage([])).toThrow('A page shows 1 or 2 traces, not 0');
});

describe.runIf(executablePath || process.env.REQUIRE_BROWSER)('in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /** Opens the page of these traces. Any error, dialog or request beyond the page itself fails the test. */
  async function open(...texts) {
    const traces = await Promise.all(texts.map((text) => readTrace(scratch('run.jsonl', text))));
    const url = pathToFileURL(scratch('page.html', renderTracePage(traces))).href;
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, offline: true });
    const surprises = [];
    page.on('pageerror', (error) => surprises.push(error.message));
    page.on('console', (message) => surprises.push(message.text()));
    page.on('dialog', (dialog) => surprises.push(dialog.message()) && dialog.dismiss());
    page.on('request', (request) => request.url() === url || surprises.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(surprises).toEqual([]);
    });
    await page.goto(url);
    await page.locator('.tick').first().waitFor();
    return page;
  }

  const texts = (page, selector) => page.locator(selector).allTextContents();
  const names = (page) => texts(page, '.row .label b');
  const row = (page, text) => page.locator('.row', { hasText: text });

  test('marks each call claimed, missed or wasted, with the reason', async () => {
    const page = await open(traceText(mixed));
    expect(await texts(page, '.call .status')).toEqual(['claimed', 'claimed', 'wasted retracted', 'missed write']);
    expect(await texts(page, '.chip')).toEqual(['2 claimed', '1 missed', '1 wasted']);
    await row(page, 'save').click();
    expect(await page.textContent('.details')).toContain('save writes, or declares no effect.');
  });

  test("numbers a cell's lines as its language does", async () => {
    const lines = ['if text == "a\u2028b":', '    llm(text)'];
    const python = await open(traceText([{ kind: 'repl', repl: 1, time: 0, language: 'python' }, ...cell(lines)]));
    expect(await texts(python, '.numbers')).toEqual(['1\n2']);
    expect(await texts(await open(traceText(cell(lines))), '.numbers')).toEqual(['1\n2\n3']);
  });

  test('links a call to its line, and shows the code as it stood at the launch', async () => {
    const page = await open(traceText(mixed));
    await row(page, 'spare').click();
    expect(await page.textContent('.written')).toBe('const a = await agent("plan");\nif (a) await llm("spare");\n');
    expect(await page.textContent('.unwritten')).toBe('await save(a);\n');
    const [line, mark] = await Promise.all(['.current', '.mark.wasted'].map((it) => page.locator(it).boundingBox()));
    expect(Math.abs(line.y - mark.y)).toBeLessThan(2);
    await page.click('.mark.missed');
    expect(await page.textContent('[aria-selected=true] b')).toBe('save');
  });

  test('replays the code as it streamed', async () => {
    const page = await open(traceText(mixed));
    await page.getByRole('slider').fill('50');
    expect(await page.textContent('.written')).toBe('const a = await agent("plan");\n');
    await page.getByText('Replay').click();
    await page.locator('.clock', { hasText: '1.00 s' }).waitFor();
    expect(await page.textContent('.unwritten')).toBe('');
  });

  test('nests a child agent under its call, with its own code, and folds it', async () => {
    const page = await open(traceText(mixed));
    expect(await row(page, 'lookup').getAttribute('aria-level')).toBe('4');
    await row(page, 'lookup').click();
    expect(await page.textContent('.text')).toBe('await lookup("inner");\n');
    await row(page, 'agent').locator('.twisty').click();
    expect(await names(page)).toEqual(['Cell 1', 'agent', 'llm', 'save']);
  });

  test('filters by outcome and by text', async () => {
    const page = await open(traceText(mixed));
    await page.click('.chip.wasted');
    expect(await names(page)).toEqual(['Cell 1', 'llm']);
    await page.click('.chip.wasted');
    await page.getByRole('searchbox').fill('LOOK');
    expect(await names(page)).toEqual(['Cell 1', 'agent', 'Cell 1', 'lookup']);
  });

  test('puts two traces side by side on one scale, and zooms both', async () => {
    const page = await open(traceText(cell(['1'], { finished: 4000 }), { title: 'off' }), traceText(mixed));
    expect(await texts(page, 'h2, .ratio')).toEqual(['off', 'run.jsonl', '4.0× sooner']);
    const [left, right] = await Promise.all(
      (await page.locator('.overview .track').all()).map((it) => it.boundingBox()),
    );
    expect([right.y, right.x > left.x + left.width]).toEqual([left.y, true]);
    const before = await texts(page, '.tick');
    await page.mouse.move(left.x + 1, left.y + 5);
    await page.mouse.down();
    await page.mouse.move(left.x + left.width / 4, left.y + 5);
    await page.mouse.up();
    const after = await texts(page, '.tick');
    expect(after).not.toEqual(before);
    expect(after.slice(0, after.length / 2)).toEqual(after.slice(after.length / 2));
    await page.getByText('Reset zoom').click();
    expect(await texts(page, '.tick')).toEqual(before);
  });

  test('zooms to a row on a double click', async () => {
    const page = await open(traceText(mixed));
    await row(page, 'save').dblclick();
    expect(parseFloat(await page.locator('.tick').first().textContent())).toBeGreaterThan(600);
  });

  test('keeps only the rows in sight of 3,000 calls, and reaches every one', async () => {
    const calls = Array.from({ length: 3000 }, (_, n) =>
      call(`c${n}`, { launched: n, settled: n + 16, requested: n + 90, claimed: n + 90 }, { args: `'item ${n}'` }),
    );
    const page = await open(traceText([...cell(['for (…) await llm()'], { finished: 3100 }), ...calls.flat()]));
    expect(await page.locator('.row').count()).toBeLessThan(40);
    expect(await page.textContent('.overview small')).toBe('at most 16');
    await page.locator('.scroller').evaluate((scroller) => (scroller.scrollTop = 1500 * 20));
    await row(page, "'item 1500'").click();
    await page.keyboard.press('End');
    expect(await page.textContent('[aria-selected=true] bdi')).toBe("'item 2999'");
    await page.getByRole('searchbox').fill('item 2345');
    expect(await texts(page, '.row bdi')).toEqual(["'item 2345'"]);
  });

  test('shows hostile text as text', async () => {
    const hostile = `</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>"'&amp;$&\${1}`;
    const error = { name: hostile, message: hostile };
    const fields = { tool: hostile, args: hostile, result: hostile, reason: hostile, error };
    const entries = [
      ...cell([hostile], { output: hostile, value: hostile, error }),
      ...call(hostile, { requested: 200, ran: 300 }, fields),
    ];
    const page = await open(traceText(entries, { title: hostile }));
    expect(await page.title()).toContain(hostile);
    expect(await page.textContent('.text')).toBe(`${hostile}\n`);
    for (const kind of ['.cell', '.call']) {
      await page.click(`.row${kind}`);
      expect((await texts(page, 'dd')).slice(-2)).toEqual([hostile, hostile]);
      expect(await page.textContent('.error')).toBe(`${hostile}: ${hostile}`);
    }
    expect([await page.locator('img').count(), await page.locator('script').count()]).toEqual([0, 2]);
  });

  test('says so when nothing ran', async () => {
    const page = await open(traceText([]));
    expect(await page.textContent('.empty')).toBe('Nothing ran.');
  });
});
