import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { formatResult, tool } from '../../src/index.js';
import { gated, logged, stream, until } from '../support/repl.js';
import { bash, keepBash, outputOf } from './support.js';

keepBash();

const args = (inputSchema?) => tool({ effect: 'pure', inputSchema, execute: (_input, call) => call.args });

describe('a tool is a command', () => {
  test('whose input is its first argument, its flags or its standard input', async () => {
    const repl = await bash({ tools: { see: args() } });
    const source = `see "a b" c; see --x 1 --y=é; printf 'one\\né\\n\\n' | see; see <<< é; see "-- a"; see "--a b"
printf 'é\\n' | while read -r line; do see "$line \${#line}"; done; echo $((1 + $(see "a b" | wc -c)))`;
    expect((await outputOf(repl, source)).split('\n')).toEqual([
      ...['["a b","c"]', '[{"x":"1","y":"é"}]', '["one\\né"]', '["é"]', '["-- a"]', '["--a b"]', '["é 1"]', '9'],
    ]);
  });

  test('whose schema says which words are not strings', async () => {
    const schema = z.object({
      query: z.string(),
      limit: z.number().nullable().optional(),
      all: z.boolean().optional(),
      tags: z.array(z.string()).optional(),
      range: z.object({ from: z.number() }).optional(),
    });
    const repl = await bash({ tools: { see: args(schema), twice: args(z.number()), none: args(z.object({})) } });
    const inputOf = async (source) => JSON.parse(await outputOf(repl, source))[0];
    expect(await inputOf('see --all --query 3 --limit 3 --tags a --tags 4 --range \'{"from":1}\'')).toEqual({
      ...{ all: true, query: '3', limit: 3, tags: ['a', '4'], range: { from: 1 } },
    });
    expect(await inputOf('see x 2 --all false')).toEqual({ query: 'x', limit: 2, all: false });
    expect(await inputOf('echo \'{"query": "x"}\' | see')).toEqual({ query: 'x' });
    expect(await inputOf('twice 21')).toBe(21);
    expect(await outputOf(repl, 'see x many; echo $?')).toMatch(/^see: .*limit.*\n1$/s);
    expect(await outputOf(repl, 'seq 2 | while read -r n; do none; done')).toBe('[{}]\n[{}]');
  });

  test('that prints its result, or its failure with status 1', async () => {
    const results = { text: 'a', none: undefined, rich: { n: 1n, set: new Set([1]), bytes: new Uint8Array([1]) } };
    const give = logged((name) => (name in results ? results[name] : Promise.reject(new Error('no such thing'))));
    const repl = await bash({ tools: { give: give.tool } });
    expect(await outputOf(repl, 'give text; give none; give rich; x=$(give other); echo "$? <$x>"')).toBe(
      'a\n{"n":"1","set":[1],"bytes":"AQ=="}\ngive: no such thing\n1 <>',
    );
    expect(repl.events.filter(({ type }) => type === 'ran').length).toBe(4);
  });

  test('that replaces a utility, but no builtin or function', async () => {
    const repl = await bash({ tools: { sort: args(), read: args(), 'a b': args(), see: args() } });
    const source = 'sort a; echo b | /bin/sort; read -r x <<< c; tools read $x; tools "a b" d; see() { echo e; }; see';
    expect(await outputOf(repl, `${source}; command see f`)).toBe('["a"]\nb\n["c"]\n["d"]\ne\n["f"]');
  });

  test('that can be found, added and removed', async () => {
    const repl = await bash({ tools: { see: args() } });
    expect(await outputOf(repl, 'command -v see; look')).toBe(
      '/usr/bin/see\nbash: look: command not found. The tools are: see.',
    );
    await repl.setTools({ see: null, look: args() });
    expect(await outputOf(repl, 'look a; see')).toBe('["a"]\nbash: see: command not found. The tools are: look.');
  });

  test('whose calls have their lines', async () => {
    const repl = await bash({ tools: { see: args() } });
    await repl.run('old() {\n\n\n\n\n\n\n\n\nsee 1\n}');
    await repl.run('\nold\nx=$(\n  see 2\n)\nnew() { see 3; }\nnew');
    expect(repl.events.filter(({ type }) => type === 'ran').map(({ line }) => line)).toEqual([2, 4, 6]);
  });
});

describe('a result', () => {
  test('has both streams in order, and a status that is not 0', async () => {
    const result = await (await bash()).run('echo a; x=$(echo b >&2); echo c; (exit 3)');
    expect([formatResult(result), result.error]).toEqual(['a\nb\nc\nNote: The exit status was 3.', undefined]);
  });

  test('has an error after exit or set -e, and the shell lives on', async () => {
    const save = logged(undefined, { effect: 'write' });
    const repl = await bash({ tools: { save: save.tool } });
    expect((await repl.run('x=1; save a\nexit 3; x=2')).error).toMatchObject({
      ...{ name: 'ExitError', line: 2, writes: [{ tool: 'save', args: ['a'] }] },
    });
    const { output, error } = await repl.run('set -e; f() { false; echo $x; }; f || echo no\nfalse; echo never');
    expect([output, error.message, error.line]).toEqual(['1\n', expect.stringContaining('set -e'), 2]);
  });

  test.for<[string, number]>([
    ['fi', 2],
    ['\necho "a', 3],
    ['\nx=$(\nif)', 4],
    ['\necho )', 3],
    ['echo a |', 2],
    ['for x in a; do\n:', 3],
  ])('of a cell with the syntax error %j gives its line, and nothing has run', async ([source, line]) => {
    const { output, error } = await (await bash()).run(`echo ran\n${source}`);
    expect([output, error.name, error.line]).toEqual(['', 'SyntaxError', line]);
  });

  test('has what was displayed', async () => {
    const repl = await bash({
      tools: { shot: logged(() => ({ mimeType: 'image/png', data: new Uint8Array([1]) })).tool },
    });
    const { attachments } = await repl.run(
      'shot x | display; display --mimeType text/csv --data "$(printf a | base64)"',
    );
    expect(attachments.map(({ mimeType, data }) => [mimeType, ...data])).toEqual([
      ['image/png', 1],
      ['text/csv', 97],
    ]);
  });
});

describe('a trap', () => {
  test('holds up no call before it, and makes its own with what the cell has left', async () => {
    const llm = logged();
    const repl = await bash({ tools: { llm: llm.tool }, speculation: 'balanced' });
    const cell = stream(repl, 'set -e; trap \'llm "$x"\' EXIT; x=a; llm b\n');
    await until(() => llm.calls.length === 1);
    cell.write('x=c');
    expect(await cell.run()).toMatchObject({ output: '<b>\n<c>\n', stats: { claimed: 1, wasted: 0 } });
  });

  test('for EXIT runs once, when the cell ends, and leaves its ending as it was', async () => {
    const repl = await bash();
    const { output, error } = await repl.run('set -e; trap \'echo "left $?"\' EXIT INT\necho a; (exit 3)\necho never');
    expect([output, error.message, error.line]).toEqual(['a\nleft 3\n', expect.stringContaining('status 3'), 2]);
    expect(await outputOf(repl, 'echo $?')).toBe('3');
  });

  test.for([
    ['trap "echo a" EXIT; trap -- "echo b; false" 0; { sleep .01; echo c; } &', 'c\nb'],
    ['trap "echo a" EXIT; trap - EXIT; echo b', 'b'],
    ['f() { trap "echo a; exit 0" EXIT; }; f; exit 1', 'a'],
  ])('%s', async ([source, expected]) => expect(await outputOf(await bash(), source)).toBe(expected));

  test.for([
    'trap "echo b" ERR',
    '(trap "echo b" EXIT)',
    'x=$(trap "echo b" EXIT)',
    'bash -c \'trap "echo b" EXIT\'',
    'echo \'trap "echo b" EXIT\' > s; chmod +x s; ./s',
  ])('that will not run says so, and the cell goes on: %s', async (step) => {
    const output = await outputOf(await bash(), `set -e; trap "echo a" EXIT; ${step}; echo on`);
    expect(output).toMatch(/^bash: trap: this \w+ trap will not run\..*\non\na$/);
  });
});

test('the differences in output that the manual lists', async () => {
  const source = `jq -rn '["a", "b,c"] | @csv'; printf '\\xff' > f; cat f; wc -c < f`;
  expect(await outputOf(await bash(), source)).toBe('a,"b,c"\nÿ2');
});

describe('calls at once', () => {
  test.for([
    'for n in 1 2 3; do llm $n & done | sort',
    'for n in 1 2 3; do llm $n & done > out; wait; sort out',
    'f() { for n in 1 2 3; do llm $n & done; wait; }; echo "$(f)"',
    'for n in 1 2 3; do paste <(echo) <(llm $n) > $n & done; wait; cat 1 2 3 | tr -d "\\t"',
    'seq 3 | xargs -P3 -n1 llm',
    'f() { llm "$1"; }; export -f f; seq 3 | xargs -P 0 -I{} bash -c \'f "$1"\' _ {}',
  ])('%s', async (source) => {
    const llm = gated();
    const running = outputOf(await bash({ tools: { llm: llm.tool } }), source);
    await until(() => llm.calls.length === 3);
    for (const { input, resolve } of llm.calls.toReversed()) resolve(`<${input}>`);
    expect(await running).toBe('<1>\n<2>\n<3>');
  });

  test('xargs -P starts the next as soon as one has ended', async () => {
    const llm = gated();
    const running = outputOf(
      await bash({ tools: { llm: llm.tool } }),
      'printf "a b\\nc\\nd\\n" | xargs -P2 -I{} llm {}',
    );
    await until(() => llm.calls.length === 2);
    llm.calls[1].resolve('');
    await until(() => llm.calls.length === 3);
    for (const { resolve } of llm.calls) resolve('');
    await running;
    expect(llm.inputs()).toEqual(['a b', 'c', 'd']);
  });

  test('a job has its own variables and a status, and the cell waits for it', async () => {
    const source =
      'x=1; { x=2; exit 3; } & wait $!; echo $? $x; (exit 4) & wait -n; echo $?; { sleep 0.01; echo last; } &';
    expect(await outputOf(await bash(), source)).toBe('3 1\n4\nlast');
  });
});

test('a streamed cell has its calls launched, on the state of earlier ones', async () => {
  const llm = logged();
  const repl = await bash({ tools: { llm: llm.tool }, speculation: 'balanced', variables: { docs: ['a', 'b'] } });
  await repl.run('ask() { llm "$(cat style) $1"; }; echo brief > style');
  const cell = stream(repl, 'for doc in "${docs[@]}"; do\n  ask "$(ask "$doc" | tr a-z A-Z)"\n');
  await until(() => llm.calls.length === 4);
  cell.write('done');
  expect(await cell.run()).toMatchObject({
    output: '<brief <BRIEF A>>\n<brief <BRIEF B>>\n',
    stats: { claimed: 4, wasted: 0 },
  });
});

test.for([
  ['run() { "$@"; }; run printf "<%s>" "a b" c; words="echo d"; $words e', '<a b><c>d e'],
  ['set -- "a b" c; for word; do echo "$word"; done', 'a b\nc'],
  ['set -e; echo "$(false; echo a)"', 'a'],
  ['x=$(f() { :; }; set -f); echo | cd /tmp; type -t f; echo /tm* $PWD', '/tmp /home/user'],
  ['echo a | if read -r x; then echo $x; fi; seq 3 | paste -sd+', 'a\n1+2+3'],
  ['echo "echo a" > s; chmod +x s; sed -i s/a/b/ s; echo "echo c" >> s; ./s', 'b\nc'],
  ['sleep .01 && echo a | grep --color=never a | egrep --color a', 'a'],
  ['echo --color | grep -e --color | grep --colour=auto -- --color', '--color'],
  ['echo {1..20000} | wc -w', '20000'],
])('%s does what bash does, though just-bash alone does not', async ([source, expected]) => {
  expect(await outputOf(await bash(), source)).toBe(expected);
});

test('the redirections of a compound command take its output', async () => {
  const repl = await bash();
  for (const block of [
    '{ say; }',
    '(say)',
    'for n in 1; do say; done',
    'if :; then say; fi',
    'case a in a) say; esac',
  ]) {
    const source = `say() { echo out; echo err >&2; }; ${block} > f 2> g; x=$(${block} 2>&1); echo "<$(cat g f)>" $x`;
    expect(await outputOf(repl, source), block).toBe('<err\nout> out err');
  }
});

test('lengths and substrings count characters', async () => {
  const source = 'x=a😀é😀b; echo ${#x} ${x:1:2} ${x:3} ${x: -2:1} ${x:1:-1} "<${x:9}>" ${x:0:99}';
  expect(await outputOf(await bash(), source)).toBe('5 😀é 😀b 😀 😀é😀 <> a😀é😀b');
});

test('a byte-order mark, carriage returns and a fence are not part of a cell', async () => {
  const repl = await bash();
  const loop = 'for n in 1 2; do\r\n  echo $n\r\ndone\r\n';
  for (const source of [`\uFEFF${loop}`, `\`\`\`bash\r\n${loop}\`\`\`\r\n`])
    expect(await outputOf(repl, source)).toBe('1\n2');
  expect((await repl.run('```sh\necho a\nfi\n```')).error).toMatchObject({ name: 'SyntaxError', line: 3 });
});

test('a cell has nothing of the host', async () => {
  process.env.SPTC_TEST_MARK = 'host';
  const source = `echo "<$SPTC_TEST_MARK>"; ls ${process.cwd()}; for name in curl node python3; do command -v $name; done`;
  expect(await outputOf(await bash(), source)).toMatch(/^<>\nls: .*No such file or directory$/);
});

test('the description names what the host has supplied', async () => {
  const prelude = `# Asks twice.\ntwice() {\n  inner=1\n}\nstyle=brief\nfunction _own { :; }`;
  const description = (await bash({ prelude, variables: { docs: ['a'] } })).describe();
  expect(description).toContain('- `docs`: an array of 1 items');
  expect(description).toContain('defined:\n- `twice`: Asks twice.\n- `$style`\n\n');
});

test('a tool of a large catalogue is found by a search, and called by its effect', async () => {
  const sql = logged(undefined, { effect: 'write', effectOf: (query) => (/^select/.test(query) ? 'read' : undefined) });
  const repl = await bash({ tools: { sql: sql.tool }, toolSearch: true, speculation: 'balanced' });
  expect(await outputOf(repl, 'searchTools sql')).toBe('sql INPUT');
  const cell = stream(repl, 'sql "select 1"; sql "drop"; sql "select 2"\n');
  await until(() => sql.calls.length > 0);
  await cell.run();
  expect(sql.calls.slice(0, 2).map(({ early }) => early)).toEqual([true, false]);
});

test('the description gives the usage of each tool', async () => {
  const search = tool({
    description: 'Finds pages.',
    inputSchema: z.object({ query: z.string().describe('Keywords'), limit: z.number().optional(), all: z.boolean() }),
    outputSchema: z.array(z.object({ url: z.string() })),
    execute: () => [],
  });
  const repl = await bash({ tools: { search, read: args(z.string()), llm: args() } });
  expect(repl.describe()).toContain(`\`\`\`bash
llm INPUT

tools read TEXT

# Finds pages.
# --query: Keywords
# --limit: number
# Prints: Array<{ url: string }>
search --query TEXT [--limit JSON] --all
\`\`\``);
});
