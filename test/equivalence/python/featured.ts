// The Python statements that put a case's kinds to use.
import fc from 'fast-check';
import type { Kind } from '../kinds.js';
import { code, declare, literal, type Code, type Piece } from '../scope.js';
import { atoms, awaited } from './expressions.js';
import { compound, simple } from './statements.js';

const text = fc.oneof(atoms.string, code`ask(${atoms.string})`);
const note = literal('"note/0"', '"note/0"', '"note/1"');
const few = code`${atoms.list}[:3]`;

/** A change to a file or a note, and then a read of the same one. */
function calling(tools: string[], name: Piece, reader: string): Piece {
  return fc.tuple(fc.constantFrom(...tools), name, atoms.string).map(([tool, printName, printText]) => (scope) => {
    const call = `${tool}(path=${printName(scope)}, text=${printText(scope)})`;
    return `try:\n    print(${call})\nexcept ToolError as error:\n    print(error)\nprint(${reader}(${printName(scope)}))`;
  });
}

/** Declares a list by code that may also use names which start with the list's own, written `$`. */
const listBy = (source: Piece) => declare('list', source, (name, value) => value.replaceAll('$', name), true);

const pendingKeys = fc.oneof(
  code`$s = [["l"], ["h"]]\n$s[judge(${text})].append(${text})\n$ = $s[0]`,
  code`$s = defaultdict(list)\nfor w in ${few}:\n    $s[ask(w)[0] < "8"].append(w)\n$ = [show(group) for group in $s.values()]`,
  code`$s = {"low": [], "high": ["h"]}\n$ = $s["low"]\n$s.get("low" if judge(${text}) else "high").append("x")\nprint(show($))`,
);

const concurrency = fc.oneof(
  code`with ThreadPoolExecutor(max_workers=2) as $pool:\n    $s = [$pool.submit(narrow, w) for w in ${few}]\n    $ = sorted(f.result() for f in as_completed($s))`,
  code`async def $f(items):\n    return list(await asyncio.gather(*(askLater(w) for w in items)))\n$ = ${awaited(code`$f(${few})`)}`,
  code`async def $f(items):\n    gate = asyncio.Semaphore(2)\n    async def one(w):\n        async with gate:\n            await asyncio.sleep(0)\n            return ask(await askLater(w))\n    return [str(r) for r in await asyncio.gather(*map(one, items), return_exceptions=True)]\n$ = ${awaited(code`$f(${few})`)}`,
  code`async def $f(items):\n    return [await askLater(w) for w in items]\n$ = ${awaited(code`$f(${few})`)}`,
);

const BY_KIND: Partial<Record<Kind, Piece>> = {
  neighbours: code`print(load(${atoms.path}))`,
  stamps: fc.oneof(code`print(peek(${note}))`, calling(['scribble'], note, 'peek')),
  children: fc.oneof(
    code`print(consult(${text}))`,
    code`print(survey(${atoms.path}))`,
    calling(['delegate', 'delegate', 'commission'], atoms.path, 'load'),
  ),
  approvals: calling(['sign', 'peekIfAllowed'], note, 'peek'),
  'pending-keys': listBy(pendingKeys),
};

const featured = fc
  .tuple(fc.nat(2), fc.record(BY_KIND as Record<string, Piece>), listBy(concurrency))
  .map(([choice, byKind, otherwise]): Code => {
    return (scope) => (byKind[scope.kinds[choice % scope.kinds.length]] ?? otherwise)(scope);
  });

export const featuredStatement = fc.oneof(featured, compound(fc.oneof(featured, simple), featured));
