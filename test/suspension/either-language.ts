// What holds of a suspended cell in every language. Each case has its cell in JavaScript and then in Python.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { createRepl, tool } from '../../src/index.js';
import { gated, logged, until } from '../support/repl.js';
import { desk } from './desk.js';

export function suspendsIn(language) {
  const cell = (javascript, python) => (language === 'python' ? python : javascript);
  const host = (options = {}) => desk({ language, ...options });
  const run = async (at, source) => (await at.open()).run(source);

  beforeAll(async () => {
    const repl = await createRepl({ language, tools: { llm: logged().tool } });
    return () => repl.dispose();
  });

  test('a cell goes on in another REPL, with no call made and nothing printed twice', async () => {
    const at = host({ variables: { who: 'ann' } });
    const first = await run(
      at,
      cell(
        `const draft = await llm(who); console.log('one'); await note(draft)\nconst id = await send(draft)\nconsole.log('two'); id`,
        `draft = llm(who); print('one'); print('t', end=''); note(draft)\nid = send(draft)\nprint('wo'); id`,
      ),
    );
    expect(first).toMatchObject({ output: 'one\n', error: { name: 'SuspendedError', toolName: 'send', line: 2 } });
    expect([first.notes, at.send.inputs(), at.waiting()]).toEqual([[], [], ['<ann>']]);

    at.answer();
    const repl = await at.open({ snapshot: first.suspended });
    const heard = [];
    repl.on('output', ({ text }) => heard.push(text));
    const second = await repl.resume();
    expect(second).toMatchObject({ output: 'two\n', value: 'sent <ann>', notes: [] });
    expect([second.error, second.suspended, heard.join('')]).toEqual([undefined, undefined, 'two\n']);
    expect([at.llm.inputs(), at.note.inputs(), at.send.inputs()]).toEqual([['ann'], ['<ann>'], ['<ann>']]);
    expect(repl.events.map(({ tool, type }) => `${tool} ${type}`)).toEqual([
      'send requested',
      'send started',
      'send ran',
    ]);
    expect(await repl.get('draft')).toBe('<ann>');
    await expect(repl.resume()).rejects.toThrow(/no suspended cell/);
  });

  test('it is asked about again: it may be put off once more, or refused', async () => {
    const at = host();
    const source = cell(
      `try { await send(1) } catch (error) { error.name }`,
      `try: send(1)\nexcept ToolError as error: name = error.name\nname`,
    );
    const again = await at.resume(await run(at, source));
    expect(at.waiting()).toEqual([1]);
    at.answer(false);
    expect([(await at.resume(again)).value, at.send.inputs()]).toEqual(['NotAllowedError', []]);
  });

  test('a loop is suspended at each turn, and changes the state once', async () => {
    const at = host({ variables: { log: ['before'] } });
    const result = await at.finish(
      await run(
        at,
        cell(
          `for (const n of [1, 1, 2]) { console.log(n); log.push(await send(await llm(n))) }\nlog`,
          `for n in [1, 1, 2]:\n    print(n)\n    log.append(send(llm(n)))\nlog`,
        ),
      ),
    );
    expect(result).toMatchObject({
      rounds: 3,
      output: '1\n1\n2\n',
      value: ['before', 'sent <1>', 'sent <1>', 'sent <2>'],
    });
    expect(at.send.inputs()).toEqual(['<1>', '<1>', '<2>']);
  });

  test('random numbers and clock readings are as they were, through two suspensions', async () => {
    const at = host();
    const result = await at.finish(
      await run(
        at,
        cell(
          `const draw = () => {
            let spins = 0;
            for (const end = Date.now() + 3; Date.now() < end; ) spins++;
            const format = new Intl.DateTimeFormat('en', { second: 'numeric', fractionalSecondDigits: 3 });
            return JSON.stringify([spins, Math.random(), new Date(), Date(), format.format(), performance.now(), crypto.randomUUID()]);
          };
          const start = performance.now(), a = draw(); await note(a); await send(1);
          const b = draw(); await note(b); await send(2);
          [a, b, performance.now() > start]`,
          `import datetime, os, random, time, uuid
def draw():
    spins, end = 0, time.monotonic() + 0.003
    while time.monotonic() < end: spins += 1
    return repr([spins, random.random(), time.time(), datetime.datetime.now(), time.perf_counter(), uuid.uuid4(), os.urandom(3), random.Random().random()])
start = time.monotonic(); a = draw(); note(a); send(1)
b = draw(); note(b); send(2)
[a, b, time.monotonic() > start]`,
        ),
      ),
    );
    expect(result).toMatchObject({ rounds: 2, value: [...at.note.inputs(), true] });
    expect(new Set(at.note.inputs()).size).toBe(2);
  });

  test('results and failures come in the order that they had, and calls in flight finish first', async () => {
    const slow = gated({ effect: 'write', blocking: false });
    const at = host({ tools: { slow: slow.tool } });
    const repl = await at.open();
    let result;
    const running = repl
      .run(
        cell(
          `const seen = [];
          const all = [0, 1, 2, 3].map((n) => slow(n).then((x) => seen.push(x), (error) => seen.push(error.message)));
          await Promise.race(all); await send(1); await Promise.all(all); seen`,
          `import asyncio
seen = []
async def one(n):
    try: seen.append(await slow(n))
    except ToolError as error: seen.append(str(error))
tasks = {asyncio.create_task(one(n)) for n in range(4)}
await asyncio.wait(tasks, return_when='FIRST_COMPLETED'); send(1); await asyncio.gather(*tasks); seen`,
        ),
      )
      .then((given) => (result = given));
    await until(() => slow.calls.length === 4);
    slow.calls[2].resolve('c');
    await until(() => at.waiting().length > 0);
    for (const end of [() => slow.calls[3].reject(new Error('d')), () => slow.calls[0].resolve('a')]) {
      const count = repl.events.length;
      end();
      await until(() => repl.events.length > count);
    }
    expect([result, slow.calls[1].call.signal.aborted]).toEqual([undefined, false]);
    slow.calls[1].resolve('b');
    expect((await at.finish(await running)).value).toEqual(['c', 'd', 'a', 'b']);
    expect(slow.calls).toHaveLength(4);
  });

  test('calls that are made together are asked about together, and each can have its own answer', async () => {
    const at = host();
    const first = await run(
      at,
      cell(
        `await Promise.all(Array.from({ length: 100 }, (_, n) => send({ n })))`,
        `send.map([{'n': n} for n in range(100)])`,
      ),
    );
    expect(at.waiting()).toHaveLength(100);
    at.answer(true, ({ n }) => n % 2 === 1);
    const second = await at.resume(first);
    expect([at.waiting().length, at.send.calls.length]).toEqual([50, 50]);
    expect((await at.finish(second)).value).toHaveLength(100);
    expect(new Set(at.send.inputs().map(({ n }) => n)).size).toBe(at.send.calls.length);
  });

  test('a timer that had fired is not waited for again, and one that had not stands still', async () => {
    const late = logged(() => 'answer', { effect: 'write', blocking: false });
    const at = host({ tools: { send: late.tool } });
    const first = await run(
      at,
      cell(
        `const sleep = (ms, x) => new Promise((resolve) => setTimeout(resolve, ms, x));
        const ticks = [];
        const timer = setInterval(() => ticks.push(ticks.length) === 3 && clearInterval(timer), 1);
        while (ticks.length < 3) await sleep(1);
        await note(await Promise.race([sleep(60_000, 'slow'), sleep(5, 'quick')]));
        const nap = sleep(300, 'rested');
        [ticks, await Promise.race([send(1), sleep(60_000, 'timeout')]), await nap]`,
        `import asyncio, time
ticks = []
for n in range(3): time.sleep(0.001); ticks.append(n)
try: await asyncio.wait_for(asyncio.sleep(60), 0.005)
except TimeoutError: note('quick')
nap = asyncio.create_task(asyncio.sleep(0.3, 'rested'))
[ticks, await asyncio.wait_for(send(1), 60), await nap]`,
      ),
    );
    expect((await at.finish(first)).value).toEqual([[0, 1, 2], 'answer', 'rested']);
    expect(at.note.inputs()).toEqual(['quick']);
  });

  test('a cell that goes another way stops before any effect', async () => {
    const at = host({ variables: { to: 'ann', more: false, skip: false } });
    const first = await run(
      at,
      cell(
        `await note('start'); if (more) note('more'); if (!skip) await send(to); if (skip) await note('instead')`,
        `note('start')\nif more: note('more')\nif not skip: send(to)\nif skip: note('instead')`,
      ),
    );
    at.answer();
    for (const [variables, text] of [
      [{ to: 'bob' }, "It called send('bob') where it had called send('ann')."],
      [{ more: true }, "It called note('more') where it had called send('ann')."],
      [{ skip: true }, "It called note('instead')"],
    ]) {
      const { error, output, suspended } = await at.resume(first, { variables });
      expect(error).toMatchObject({ name: 'DivergedError', writes: [{ tool: 'note', args: ['start'] }] });
      expect([error.message, output, suspended]).toEqual([expect.stringContaining(text), '', undefined]);
    }
    expect((await at.resume(first, { tools: { note: at.note.tool } })).error.message).toMatch(/another way.*send/);
    expect([at.note.inputs(), at.send.inputs()]).toEqual([['start'], []]);
  });

  test('so does one that ends early, or reads a clock that it had not', async () => {
    const at = host({ variables: { way: 0 } });
    const first = await run(
      at,
      cell(
        `if (way === 1) Date.now(); if (way < 2) await send(1)`,
        `import time\nif way == 1: time.time()\nif way < 2: send(1)`,
      ),
    );
    at.answer();
    expect((await at.resume(first, { variables: { way: 1 } })).error.name).toBe('DivergedError');
    expect((await at.resume(first, { variables: { way: 2 } })).error.message).toContain(
      'did not come to its call send(1)',
    );
    expect(at.send.inputs()).toEqual([]);
  });

  test('suspension is refused where the cell uses what a snapshot cannot hold, and only there', async () => {
    const at = host();
    const repl = await at.open();
    await repl.run(
      cell(
        `const ids = (function* () { for (let n = 0; ; n++) yield n })(), spare = new WeakMap(); ids.next();
        function nextId() { return ids.next().value }`,
        `def count(): yield from range(9)\nids, f = count(), open('a', 'w')\nnext(ids)`,
      ),
    );
    if (language === 'python') await repl.run('def nextId(): return next(ids)');
    const refused = await repl.run(cell(`await note(0); await send(1); nextId()`, `note(0); send(1); nextId()`));
    expect(refused.error).toMatchObject({ name: 'NotSuspendableError', toolName: 'send', writes: [{ tool: 'note' }] });
    expect([refused.suspended, refused.error.message]).toEqual([
      undefined,
      expect.stringContaining('cannot hold: ids.'),
    ]);

    const allowed = await repl.run(
      cell(
        `const spare = { ids: 'ids' }, own = [7].values(); await send(spare.ids); own.next().value`,
        `with open('b', 'w') as f: send(f'ids {f.write("x")}')\n7`,
      ),
    );
    expect(await at.finish(allowed)).toMatchObject({ rounds: 1, value: 7 });
  });

  test('an assignment that may not happen does not hide a use of what a snapshot cannot hold', async () => {
    const repl = await host().open();
    const refusals = async (sources) => {
      const names = [];
      for (const source of sources) {
        await repl.run(cell(`var ids = [1, 2].values()`, `def count(): yield from range(9)\nids = count()\nnext(ids)`));
        names.push((await repl.run(source)).error.name);
      }
      return new Set(names);
    };
    const uses = cell(
      [
        `if (await send(1) === 0) ids = []; ids.next()`,
        `function reset() { ids = [] }\nawait send(1); ids.next()`,
        `await send(1); ids.next(); var ids = []`,
      ],
      [`if send(1) == 0: ids = []\nnext(ids)`, `send(1)\nfor ids in []: pass\nnext(ids)`],
    );
    const replacements = cell(
      [
        `var ids = [1]; await send(ids)`,
        `if (true) { ids = [1]; await send(ids) }`,
        `for (ids of [1]) await send(ids)`,
      ],
      [`ids = [1]\nif ids: send(ids)\nids`, `for ids in [1]: send(ids)`],
    );
    expect(await refusals(uses)).toEqual(new Set(['NotSuspendableError']));
    expect(await refusals(replacements)).toEqual(new Set(['SuspendedError']));
  });

  test("suspension is refused past the journal's cap, and the cell runs as ever if it is not suspended", async () => {
    const at = host({ limits: { journalBytes: 50_000 } });
    const repl = await at.open();
    const big = cell(`await note('x'.repeat(60_000))`, `note('x' * 60_000)`);
    const { error, suspended } = await repl.run(`${big}\nawait send(1)`);
    expect([error.name, suspended]).toEqual(['NotSuspendableError', undefined]);
    expect(error.message).toContain('limits.journalBytes (50000)');
    expect((await repl.run(`${big}\n1`)).value).toBe(1);
    expect((await at.finish(await repl.run('await send(2)'))).value).toBe('sent 2');
  });

  test('a large state that has had no time for a checkpoint is suspended as it was', async () => {
    const at = host();
    const repl = await at.open();
    const results = await Promise.all(
      cell(
        [
          `const rows = Array.from({ length: 40_000 }, (_, n) => ({ n, text: 'row ' + n + '.'.repeat(30) }))`,
          `rows.push([await llm('a'), Math.random(), Date.now(), crypto.randomUUID()]); await new Promise((r) => setTimeout(r, 1)); console.log('old'); rows.at(-1)`,
          `rows.push(`,
          `await note(rows.at(-1)); rows.push('half'); throw new Error('no')`,
          `rows.push(await send(rows.length)); rows.slice(-3)`,
        ],
        [
          `rows = [{'n': n, 'text': f'row {n}' + '.' * 30} for n in range(40_000)]`,
          `import os, random, time\nrows.append([llm('a'), random.random(), time.time(), os.urandom(4).hex()]); time.sleep(0.001); print('old')`,
          `rows.append(`,
          `note(rows[-1]); rows.append('half'); raise ValueError`,
          `rows.append(send(len(rows))); rows[-3:]`,
        ],
      ).map((source) => repl.run(source)),
    );
    const result = await at.finish(results.at(-1));
    expect(result).toMatchObject({ output: '', value: [at.note.inputs()[0], 'half', 'sent 40002'] });
    expect([at.llm.calls.length, at.note.calls.length]).toEqual([1, 1]);
  });

  test('nothing runs early on the strength of a suspended call, and what had finished early is kept', async () => {
    const peek = logged(() => at.send.calls.length, { effect: 'read' });
    const at = host({ tools: { peek: peek.tool }, speculation: 'aggressive' });
    const repl = await at.open();
    const open = repl.cell();
    open.write(
      cell(
        `const a = await llm('a')\nconst id = await send(a)\nconst all = [await llm(id), await peek(0), await llm('free')];\nall\n`,
        `a = llm('a')\nid = send(a)\nall = [llm(id), peek(0), llm('free')]\nall\n`,
      ),
    );
    await until(() => repl.events.filter(({ type }) => type === 'settled').length === 2);
    const again = await at.resume(await open.run());
    expect([at.llm.inputs(), peek.calls.length]).toEqual([['a', 'free'], 0]);
    expect((await at.finish(again)).value).toEqual(['<sent <a>>', 1, '<free>']);
    expect([at.llm.inputs(), peek.calls.length]).toEqual([['a', 'free', 'sent <a>'], 1]);
  });

  test('a resumed cell is speculated on from where it was', async () => {
    const slow = gated();
    const at = host({ tools: { slow: slow.tool } });
    const first = await run(
      at,
      cell(
        `const a = await llm(Math.random()); await send(a); [await slow(a), await slow(2)]`,
        `import random\na = llm(random.random()); send(a); [slow(a), slow(2)]`,
      ),
    );
    const before = slow.calls.length;
    const result = at.finish(first);
    await until(() => slow.calls.length === before + 2);
    for (const { resolve, input } of slow.calls) resolve(input);
    expect([(await result).value, at.llm.calls.length]).toEqual([[at.send.inputs()[0], 2], 1]);
  });

  test('the REPL that suspended a cell can resume it, until it goes on without it', async () => {
    const at = host({ variables: { log: [] } });
    const repl = await at.open();
    const source = cell(
      `log.push(1); log.push(await send(log.length)); log`,
      `log.append(1); log.append(send(len(log))); log`,
    );
    await repl.run(source);
    expect([await repl.get('log'), (await repl.resume()).error.name]).toEqual([[1], 'SuspendedError']);
    at.answer();
    expect(await repl.resume()).toMatchObject({ value: [1, 'sent 1'], notes: [] });

    const { suspended } = await repl.run(source);
    await repl.set('log', []);
    await expect(repl.resume()).rejects.toThrow(/gone on without it/);
    at.answer();
    expect((await repl.resume({ suspended })).value).toEqual([1, 'sent 1', 1, 'sent 3']);
  });

  test('output past the limit is not given twice either', async () => {
    const at = host({ limits: { outputChars: 100 } });
    const first = await run(
      at,
      cell(`console.log('a'.repeat(500)); await send(1); console.log('b')`, `print('a' * 500); send(1); print('b')`),
    );
    at.answer();
    expect([first.output, (await at.resume(first)).output]).toEqual([expect.stringContaining('left out'), 'b\n']);
  });

  test('a child REPL is suspended only once its call is real, and its tool gets the bytes', async () => {
    const child = host({ tools: { send: logged((input) => `sent ${input}`).tool } });
    const delegate = tool({
      effect: 'pure',
      async execute(_, call) {
        const first = await (await child.open({ parent: call })).run(`await send(await llm(1))`);
        expect(call.speculative).toBe(false);
        return (await child.finish(first, { parent: call })).value;
      },
    });
    const open = (await host({ tools: { delegate } }).open()).cell();
    open.write('await delegate(0)\n');
    await until(() => child.waiting().length > 0);
    expect([(await open.run()).value, child.llm.inputs()]).toEqual(['sent <1>', [1]]);
  });

  test('a cell that was suspended in version 1 of the format still resumes', async () => {
    const at = host({ authorize: () => true });
    const suspended = readFileSync(new URL(`fixtures/version-1.${language}.suspension`, import.meta.url));
    const { value, output, notes } = await at.resume({ error: { name: 'SuspendedError' }, suspended });
    const expected = JSON.parse(readFileSync(new URL('fixtures/version-1.json', import.meta.url), 'utf8'));
    expect({ value, output, notes }).toEqual({ value: expected[language], output: 'after\n', notes: [] });
    expect([at.llm.inputs(), at.note.inputs(), at.send.inputs()]).toEqual([[], [], ['second']]);
  });
}
