import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { executablePath, launchChromium } from '../../scripts/chromium.js';
import { readTrace, renderTracePage } from '../../src/trace/index.js';
import { fromRoot } from '../support/embedding.js';
import { call, cell, mixed, ran, scratch, traceText } from './scripted.js';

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

  test('says that a call which a failed cell left was wasted by that failure', async () => {
    const left = call('a', { launched: 0, wasted: 1100 }, { reason: 'aborted', cause: { kind: 'cell' } });
    const page = await open(traceText([...cell(['oops; llm(1)'], { error: { name: 'ReferenceError' } }), ...left]));
    await row(page, 'llm').click();
    expect(await page.textContent('.details p')).toBe(
      'Wasted. Its cell failed before asking for it, and no retry claimed it.',
    );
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

  const FAILURE = { name: 'RangeError', message: 'quota exceeded' };
  const whole = traceText(cell(['1'], { finished: 7500 }), { title: 'whole' });
  const until = (end, entries) => entries.filter(({ time }) => time <= end);
  const manyCells = (count, last = {}) =>
    Array.from({ length: count }, (_, n) => [
      ...cell([`first(${n + 1})`, 'second()'], {
        number: n + 1,
        at: n * 1000,
        finished: n * 1000 + 900,
        ...(n === count - 1 && last),
      }),
      ...ran(`c${n}`, n * 1000 + 200, 600, { cell: n + 1, reason: 'off' }),
    ]).flat();

  test.each([
    [
      'whose tool threw',
      [...cell(['llm()'], { error: FAILURE }), ...ran('a', 100, 800, { error: FAILURE })],
      1,
      '1.00 sfailed',
    ],
    [
      'that was killed in a call',
      until(500, [...cell(['llm()']), ...ran('a', 100, 800)]),
      1,
      'at least 100 mscut short',
    ],
    [
      'that was killed between cells',
      [{ kind: 'repl', repl: 1, time: 0 }, ...cell(['1'])],
      2,
      'at least 1.00 scut short',
    ],
    [
      'that went on after a failure',
      [...cell(['x'], { error: FAILURE }), ...cell(['1'], { number: 2, at: 1000, finished: 2000 })],
      1,
      '2.00 snot compared: their failures differ',
    ],
  ])('gives no ratio beside a run %s', async (_, entries, version, heading) => {
    const page = await open(whole, traceText(entries, { version }));
    expect(await texts(page, '.time')).toEqual(['7.50 s', heading]);
  });

  test('gives no ratio against a first run that failed', async () => {
    const page = await open(traceText(cell(['x'], { error: FAILURE })), whole);
    expect(await texts(page, '.time')).toEqual(['1.00 sfailed', '7.50 s']);
  });

  test('shows a cell that the end cut off as unfinished, though it made no call', async () => {
    const page = await open(
      traceText(until(1500, [...cell(['1']), ...cell(['spin()'], { number: 2, at: 1200, finished: 9000 })])),
    );
    expect(await texts(page, '.time, .chip.unfinished')).toEqual(['at least 1.30 scut short', '1 unfinished']);
    expect(await texts(page, '.ending')).toEqual(['1.00 s', 'at least 100 msunfinished']);
    await row(page, 'Cell 2').click();
    expect(await texts(page, 'dd')).toContain('at least 0 ms, from 1.30 s');
  });

  test('counts failures in the heading, and filters by them', async () => {
    const page = await open(traceText(manyCells(16, { error: FAILURE })));
    expect(await names(page)).not.toContain('Cell 16');
    await page.getByRole('button', { name: '1 cell failed' }).click();
    expect(await texts(page, '.row .label b, .status')).toEqual(['Cell 16', 'failed RangeError']);
  });

  test("shows a child's failure through a fold, and finds it there by its text or by a row's words", async () => {
    const failing = mixed.map((entry) =>
      entry.repl === 2 && entry.type === 'finished' ? { ...entry, error: FAILURE } : entry,
    );
    const page = await open(traceText(failing));
    await page.getByText('Fold all').click();
    expect(await texts(page, '.row .label')).toEqual(['1 failedCell 1javascript']);
    const found = async (text) => (await page.getByRole('searchbox').fill(text), names(page));
    expect(await found('Quota Exceeded')).toEqual(['Cell 1', 'agent', 'Cell 1']);
    expect(await found('claimed')).toEqual(['Cell 1', 'agent', 'Cell 1', 'lookup']);
    for (const word of ['missed write', 'L3', '190 ms']) expect(await found(word)).toEqual(['Cell 1', 'save']);
    expect(await found('')).toEqual(['Cell 1']);
  });

  test('says why each call missed and what to change, and leads to the call that it waited for', async () => {
    const misses = [
      ['write', { kind: 'no-effect' }, 'no effect', /declares no effect.*What to change: If llm changes nothing/],
      [
        'not-foreseen',
        { kind: 'value', name: 'Date.now', line: 2 },
        'needs Date.now',
        /Date.now on line 2.*Keep Date.now out/,
      ],
      ['not-foreseen', { kind: 'not-streamed' }, 'not streamed', /came whole.*Stream the code/],
      ['budget', { kind: 'budget', name: 'maxAhead' }, 'maxAhead', /Raise speculation.maxAhead/],
      ['after-write', { kind: 'write', name: 'save', line: 1 }, 'after save', /save on line 1.*both tools resources/],
      ['guess', { kind: 'level', name: 'cautious' }, 'undecided', /'cautious' does not guess.*'aggressive'/],
      [
        'not-foreseen',
        { kind: 'call', name: 'llm', line: 1, call: 'c0' },
        'needs llm',
        /result of llm on line 1.*What to change/,
      ],
    ];
    const calls = misses.flatMap(([reason, cause], n) => ran(`c${n}`, 100 + n * 100, 50, { reason, cause }));
    const page = await open(traceText([...cell(['…']), ...calls]));
    for (const [, , brief, details] of misses) {
      await row(page, `missed ${brief}`).click();
      expect(await page.textContent('.details')).toMatch(details);
    }
    await page.getByText('Go to that call of llm').click();
    expect(await page.textContent('[aria-selected=true] .status')).toBe('missed no effect');
  });

  test('counts the calls of a child that was never claimed as thrown away, with their cost', async () => {
    const entries = [
      ...mixed.filter(({ id }) => id !== 'a'),
      ...call('a', { launched: 50, settled: 700, wasted: 990 }, { tool: 'agent', reason: 'unclaimed' }),
      { kind: 'report', repl: 2, id: 'd', time: 100, amounts: { tokens: 1200 } },
      { kind: 'report', repl: 1, id: 'c', time: 900, amounts: { tokens: 300 } },
    ];
    const page = await open(traceText(entries));
    expect(await texts(page, '.chip')).toEqual(['0 claimed', '1 missed', '3 wasted']);
    expect(await row(page, 'lookup').locator('.status').textContent()).toBe('wasted thrown away');
    expect(await page.locator('.row .claim, .row .early').count()).toBe(0);
    expect(await page.textContent('.cost')).toBe('Reported: 1,500 tokens. Wasted: 1,200 tokens.');
  });

  test('says that an aborted cell and its calls were cancelled, after how long, with the error first', async () => {
    const aborted = (what) => ({ name: 'AbortError', message: `The ${what} was aborted.` });
    const entries = [
      ...cell(['…'], { error: aborted('cell') }),
      ...call('a', { launched: 50, requested: 200, wasted: 1000 }, { reason: 'aborted' }),
      ...ran('b', 400, 600, { tool: 'save', reason: 'write', error: aborted('call') }),
    ];
    const page = await open(traceText(entries));
    expect(await texts(page, '.verdict, .status')).toEqual(Array(4).fill('cancelled'));
    const detailsOf = async (text) => (await row(page, text).click(), texts(page, '.details > :is(pre, p)'));
    expect(await detailsOf('llm')).toEqual(['Cancelled after 800 ms of waiting.']);
    expect(await detailsOf('save')).toEqual([
      'AbortError: The call was aborted.',
      'Cancelled after 600 ms of waiting.',
    ]);
    expect(await detailsOf('Cell 1')).toEqual([
      'AbortError: The cell was aborted.',
      'Cancelled while it ran. It had waited 800 ms for llm.',
    ]);
  });

  test('finds the slowest of 3,000 calls in one step, and lists what ran in the zoom', async () => {
    const calls = Array.from({ length: 3000 }, (_, n) =>
      ran(`c${n}`, 100 + n * 10, n === 1777 ? 90 : 5, { args: `${n}` }),
    );
    const page = await open(traceText([...cell(['…'], { finished: 31_000 }), ...calls.flat()]));
    await page.getByText('Slowest first').click();
    expect((await texts(page, '.row bdi, .row .length')).slice(0, 2)).toEqual(['1777', '90 ms']);
    await page.getByText('Slowest first').click();
    const chart = await page.locator('.overview .track').boundingBox();
    await page.mouse.move(chart.x + chart.width / 2, chart.y + 5);
    await page.mouse.down();
    await page.mouse.move(chart.x + chart.width * 0.6, chart.y + 5);
    await page.mouse.up();
    expect(Math.abs((await texts(page, '.row bdi'))[0] - 1540)).toBeLessThan(20);
  });

  test('shows the code of the cell that is streaming', async () => {
    const page = await open(traceText(manyCells(14)));
    await row(page, 'Cell 2').click();
    for (const number of [1, 9, 14]) {
      await page.getByRole('slider').fill(String(number * 1000 - 950));
      expect(await texts(page, '.caption, .written')).toEqual([`Cell ${number}`, `first(${number})\n`]);
    }
  });

  test('keeps both titles whole in a narrow window', async () => {
    const title = 'The nightly triage agent, with speculation at balanced';
    const page = await open(traceText(mixed, { title }), traceText(mixed, { title }));
    for (const width of [1024, 900, 400]) {
      await page.setViewportSize({ width, height: 720 });
      const cut = (parts) => parts.filter((it) => it.scrollWidth > it.clientWidth || it.scrollHeight > it.clientHeight);
      expect(await page.locator('h2, .summary').evaluateAll(cut)).toEqual([]);
    }
  });

  test('keeps the selection and the focus where the user is', async () => {
    const page = await open(traceText(manyCells(100)));
    const selected = () => page.textContent('[aria-selected=true] b');
    await page.locator('.row').first().click();
    await page.locator('.scroller').evaluate((scroller) => (scroller.scrollTop = 100 * 20));
    await page.keyboard.press('ArrowDown');
    expect(await selected()).toBe('Cell 51');
    await page.keyboard.press('Enter');
    await page.getByText('Reset zoom').press('Enter');
    expect([await page.textContent(':focus'), await selected()]).toEqual(['Reset zoom', 'Cell 51']);
  });

  test('tells apart two REPLs that share a recorder, and names their languages', async () => {
    const python = { kind: 'repl', repl: 2, time: 0, language: 'python' };
    const page = await open(traceText([python, ...cell(['1']), ...cell(['2'], { repl: 2, at: 10 })]));
    expect(await texts(page, '.row .label')).toEqual(['REPL 1 · Cell 1javascript', 'REPL 2 · Cell 1python']);
  });

  test('shows progress, and a call that was suspended and then resumed', async () => {
    const error = { name: 'SuspendedError', message: 'The call to pay is waiting for approval.' };
    const suspension = { tool: 'pay', error, reason: 'not-authorized', cause: { kind: 'authorize', name: 'suspend' } };
    const entries = [
      ...cell(['await pay()'], { error }),
      ...call('a', { requested: 200, ran: 210 }, suspension),
      ...cell(['await pay()'], { number: 2, at: 2000, finished: 3000 }),
      ...ran('a', 2200, 700, { tool: 'pay', cell: 2, reason: 'write' }),
      ...call('a', { progress: 2500 }, { cell: 2, data: '{ done: 1 }' }),
    ];
    const page = await open(traceText(until(1000, entries)), traceText(entries));
    expect(await texts(page, '.time')).toEqual(['1.00 ssuspended', '3.00 s']);
    expect(await texts(page, '.call .status')).toEqual(['suspended', 'suspended and resumed', 'missed write']);
    await page.locator('.row:has(.progress)').click();
    expect(await texts(page, 'dd')).toContain('2.50 s  { done: 1 }');
  });

  test('opens a trace of the first release, and describes every row of it', async () => {
    const page = await open(readFileSync(fromRoot('test/trace/fixtures/version-1.jsonl'), 'utf8'));
    await page.locator('.row').first().click();
    const stories = await page.locator('.scroller').evaluate((scroller) =>
      Array.from({ length: 30 }, () => {
        const story = document.querySelector('.details').textContent;
        scroller.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowDown' }));
        return story;
      }),
    );
    expect(new Set(stories).size).toBe(30);
    expect(stories.join()).not.toMatch(/undefined|NaN/);
  });

  test('says so when nothing ran', async () => {
    const page = await open(traceText([]));
    expect(await page.textContent('.empty')).toBe('Nothing ran.');
  });
});
