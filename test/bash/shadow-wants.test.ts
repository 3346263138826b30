import { beforeAll, describe, expect, test } from 'vitest';
import { openShadow, type PassOptions } from './shadow-passes.js';

let foresee: Awaited<ReturnType<typeof openShadow>>;
beforeAll(async () => void (foresee = await openShadow(['llm'], ['save'])));

/** The inputs of the calls that a pass wants, with `?` after a guess. */
async function wanted(source: string, options?: PassOptions) {
  const { wants } = await foresee(source, options);
  return wants.filter(({ tool }) => tool === 'llm').map(({ args, guess }) => `${args!.join(' ')}${guess ? '?' : ''}`);
}

describe('nothing is wanted with an argument that came from a pending result, and the pass goes on', () => {
  // Each sets `x` from `r`, which is pending.
  test.for([
    'x=$r',
    'x=${#r}',
    'x=${r:0:1}',
    'x=${r:99}',
    'x=${r//?/a}',
    'x=${r##*}',
    'x=${r:+set}',
    'x=${r^^}',
    'x=${r@Q}',
    'n=r; x=${!n:50}',
    'declare -n ref=r; x=${#ref}',
    'x=$((r + 1))',
    'n=r; x=$((n))',
    '((x = r > 1))',
    'x=0; ((r)) || ((x++))',
    'let x=r+1',
    'declare -i x; x=$r',
    'declare -i x=r+1',
    'x=$(( $(echo "$r") + 1 ))',
    'x=$(echo "$r" | wc -c)',
    'x=$(grep -c yes <<< "$r")',
    'x=$(printf %.0s "$r")',
    'x=$(printf "%s" "$r" | tr -cd a-z)',
    'x=$(echo "$r" | jq -r .a 2>/dev/null)',
    'x=$(awk -v a="$r" "BEGIN { print length(a) }")',
    'export r; x=$(awk "BEGIN { print length(ENVIRON[\\"r\\"]) }")',
    'export r; x=$(jq -n "env.r | length")',
    "export r; x=$(bash -c 'echo ${#r}')",
    'x=$(declare -p r | wc -c)',
    'x=$(set | wc -c)',
    'x=$(wc -l <<END\n$r\nEND\n)',
    'printf -v x %.0s "$r"',
    'read -r x _ <<< "$r"',
    'read -r _ x <<< "$r"',
    'IFS=, read -ra a <<< "$r"; x=${#a[@]}',
    'mapfile -t a < <(echo "$r"); x=${a[1]}',
    'a=($r); x=${#a[@]}',
    'a=($(echo "$r")); x=${a[3]}',
    'a=(one "$r"); x=${#a[1]}',
    'declare -A m; m[$r]=1; x=${m[yes]}',
    'a=(one two); x=${a[r]}',
    'f() { x=$#; }; f $r',
    'x=0; f() { [[ $r ]] && local x; x=1; }; f',
    'x=0; f() { [[ $r ]] && { x=1; return; }; local x=2; }; f',
    'f() { x=$2; }; g=f; "$g" $r',
    'f() { x=$("$@"); }; f echo "$r"',
    'f() { x=$2; }; f $r last',
    'f() { shift; x=$#; }; f $r last',
    'f() { local y=${1:9}; x=$y; }; f "$r"',
    'f() { [[ $r ]] && return; x=late; }; x=early; f',
    'f() { [[ $r ]] && return 1; return 0; }; f; x=$?',
    'x=no; [[ $r == yes ]] && x=yes',
    'x=no; [ -n "$r" ] || x=yes',
    'x=no; if grep -q yes <<< "$r"; then x=yes; fi',
    'x=no; if false; then :; elif [[ $r ]]; then :; else x=yes; fi',
    'case $r in yes) x=1 ;; *) x=2 ;; esac',
    '[[ $r =~ (a) ]]; x=${BASH_REMATCH[1]}',
    'x=0; for w in $r; do x=$((x + 1)); done',
    'x=0; y=0; for w in $r; do x=$y; y=1; done',
    'x=0; while read -r l; do x=1; done <<< "$r"',
    'x=0; until [[ $r ]]; do r=1 x=1; done',
    'for ((x = 0; x < r; x++)); do :; done',
    'for x in 1 2 3; do [[ $r ]] && break; done',
    'x=0; for i in 1 2; do [[ $r ]] && continue; x=$i; done',
    'for x in 1 2; do [[ $r ]] && continue; break; done',
    'for x in 1 2; do for j in 1; do [[ $r ]] && break 2; done; done',
    'x=$([[ $r ]] && exit; echo late)',
    'x=$(if [[ $r ]]; then echo a; fi | wc -c)',
    'test "$r"; x=$?',
    'echo "$r" | grep -q a | cat; x=${PIPESTATUS[1]}',
    '[[ $r ]] & wait $!; x=$?',
    'echo "$r" > f; x=$(wc -c < f)',
    'echo "$r" > f; x=$(wc -c f)',
    'echo "$r" > f; x=$(<f); x=${#x}',
    'echo "$r" > f; x=$(stat -c %s f)',
    'echo "$r" | tee f >/dev/null; cp f g; x=$(head -c 0 g)',
    'printf %s "$r" > f; [[ -s f ]] && x=full',
    'echo a > f; sed -i "s/a/$r/" f; x=$(cat f)',
    'echo "$r" > f; sort -o g f; x=$(cat g)',
    '[[ $r ]] && touch f; x=$(ls)',
    '[[ $r ]] && echo a > f; for x in *; do :; done',
    'echo a > f; [[ $r ]] && echo b >> f; x=$(cat f)',
    'touch "$r"; x=$(ls | wc -l)',
    'echo a > "${r:0:1}"; x=$(ls | wc -l)',
    'echo "$r" | xargs touch; x=$(ls)',
    'x=$(echo "$r" | xargs -n1 echo | wc -l)',
    'x=$(diff <(echo "$r") <(echo a) | wc -l)',
    'x=$(timeout 5 echo "$r" | wc -c)',
    'y=${r:0:1} x=$(echo "$y")',
    'echo a > f; echo "$r" | sed -n "1w f"; x=$(cat f)',
    'for n in 1; do echo "$r"; done > f; x=$(wc -c f)',
    'x=$({ echo "$r" >&2; } 2>&1 | wc -c)',
    'x=$(set -e; [[ $r ]]; echo on)',
    '(set -e; grep -q a <<< "$r"; true); x=$?',
    'n=0; while ((n++ < 1)); do [[ $r ]]; done; x=$?',
    'y=1; [[ $r ]] && export y; x=$(printenv y)',
    'for w in $r; do x=$(mktemp); done',
    'x=$(date +%s)',
    'x=$SECONDS',
    'llm "$SECONDS"; x=$r',
    '[[ $r ]] && y1=1; x=${!y*}',
    'y1=1; [[ $r ]] && unset y1; for x in "${!y@}"; do :; done',
    '[[ $r ]] && : $RANDOM; x=$RANDOM',
    '[[ $r ]] && : $RANDOM; llm "$RANDOM"; x=$r',
    '[[ $r ]] || mktemp; x=$(mktemp)',
    'f() { [[ $r ]] && return; : $RANDOM; }; f; x=$((RANDOM))',
    'for w in $r; do : $RANDOM; done; x=$RANDOM',
    ': "${r:-$RANDOM}"; x=$RANDOM',
    'awk "{ print rand() }" <<< "$r"; x=$RANDOM',
  ])('%s', async (step) => {
    expect(await wanted(`r=$(llm first)\n${step}\nllm "x is $x"\nllm last`)).toEqual(['first', 'last']);
  });

  test('whether a call succeeded, and what it said on failing', async () => {
    const source = 'llm a 2>err; llm "$?"; llm "$(cat err)"; llm b && x=1; llm "$x"';
    expect(await wanted(source)).toEqual(['a', 'b']);
  });

  test.for([
    'eval "$r"',
    '$r',
    'cd "$r"',
    'unset "$r"',
    'a=(1 2); unset "a[r]"',
    'declare "$r"',
    'set -- $r',
    '[[ $r ]] && f() { :; }',
    'f() { :; }; [[ $r ]] && unset -f f',
    '[[ $r ]] && set -o pipefail',
    'x=$(: "${r:?}"; echo on)',
    '(: $((${r:?})); touch f); x=$(ls)',
    'y="x=1"; ((r && y))',
    'y=z z=x++; : $((r || y))',
    'y="x=1"; let "r && y"',
    'y="x=1"; let "$r && y"',
    'y="x=1"; declare -i n; n="r && y"',
    'y="x=1"; [[ $r && y -eq 1 ]]',
    'f() { read -r x; } <<< "${#r}"; f',
    'f() { :; } > "${r:0:1}"; f; x=$(ls)',
    '[[ $r ]] && declare -i x; x=1+1',
    '[[ $r ]] && declare -u x; x=a',
  ])('a pass ends at %s', async (step) => {
    const { wants, conclusive } = await foresee(`r=$(llm first)\n${step}\nllm "$x $1 $PWD"`);
    expect([wants.length, conclusive]).toEqual([1, false]);
  });
});

describe('a pass runs on', () => {
  test.for<[string, string[]]>([
    ['for d in a b; do x=$(llm "$d" | tr a b); echo "${x:0:3}"; done', ['a', 'b']],
    ['t=0; for d in a b; do t=$((t + $(llm "$d x"))); done', ['a x', 'b x']],
    ['t=0; for d in a b; do t=$(( $t + $(llm "$d") )); done', ['a', 'b']],
    ['f() { local r=$(llm "$1"); echo "${#r}"; }; f a; f b', ['a', 'b']],
    ['f() { llm "$2"; }; f "$(llm a)" b', ['a', 'b']],
    ['r=(); for d in a b; do r+=("$(llm $d)"); done; llm "${#r[@]}"', ['a', 'b', '2']],
    ['r=(a "$(llm b)"); for i in "${!r[@]}"; do llm "${r[$i]}!"; done', ['b', 'a!']],
    ['x=$(llm a); x=b; llm "$x"', ['a', 'b']],
    ['try() { for n in 1 2; do "$@" && return; done; }; try llm a; try llm b', ['a', 'a?', 'b', 'b?']],
    ['set -euo pipefail; llm a | cat; llm b', ['a', 'b']],
    ['for d in a b; do r=$(llm $d) || continue; llm "$d!"; done', ['a', 'a!', 'b', 'b!']],
    ['if r=$(llm a); then llm b; else llm c; fi; llm d', ['a', 'b', 'c?', 'd']],
    ['if ! llm a; then exit 0; fi; llm b', ['a', 'b']],
    ['[[ $(llm a) ]] || exit 1; llm b', ['a', 'b']],
    ['[[ $(llm a) ]] || exit 0; llm b', ['a', 'b?']],
    ['for d in a b; do [[ $(llm $d) ]] && continue; llm "$d!"; done', ['a', 'a!?', 'b', 'b!?']],
    ['for d in a b c; do [[ $(llm $d) ]] && break; done; llm z', ['a', 'z']],
    ['case $(llm a) in x) llm b ;; y) llm c ;; esac; llm d', ['a', 'b?', 'c?', 'd']],
    ['{ echo a; llm b; echo c; } | while read -r l; do llm "$l!"; done', ['b', 'a!']],
    ['for d in a b; do llm $d > $d.txt & done; wait; echo c > c.txt; llm < c.txt', ['a', 'b', 'c']],
    ['printf "a b\\nc\\n" | xargs -P4 -I{} llm "{}!"', ['a b!', 'c!']],
    ['f() { llm "$1!"; }; export -f f; seq 2 | xargs -n1 -P2 bash -c \'f "$1"\' _', ['1!', '2!']],
    ['llm a >/dev/null; sleep 100; timeout 1 llm <<END\nb\nEND', ['a', 'b']],
    ['export r=$(llm a); llm "$(echo b | tr b c)"', ['a', 'c']],
    [': "${r:=$(llm a)}" "${r:?}"; llm b', ['a', 'b']],
    ['d="x = a b"; t=$((${#d} + $(llm a))); llm b', ['a', 'b']],
    ['f() { llm "$1"; } 2>/dev/null; f a; f b', ['a', 'b']],
    ['[[ $(llm a) ]] && x=1; t=$(mktemp); echo b > "$t"; llm < "$t"', ['a', 'b']],
    ['set -e; trap \'llm "$? $x"\' EXIT; llm a; x=1; llm b', ['a', 'b']],
  ])('%s', async ([source, expected]) => expect(await wanted(source)).toEqual(expected));

  test('with the results that there are', async () => {
    const answer = (_tool, [input]: unknown[]) => ({ a: 'Yes', b: 'No' })[input as string];
    const source = 'for d in a b c; do r=$(llm $d); if [[ $r == Y* ]]; then llm "$d ${#r}"; fi; done';
    expect(await wanted(source, { answer })).toEqual(['a', 'a 3', 'b', 'c']);
  });

  test('a write is named by the flags that are known', async () => {
    const { wants } = await foresee('save --path a --text "$(llm a)"');
    expect(wants[1]).toMatchObject({ tool: 'save', args: [{ path: 'a' }], unknownFields: ['text'] });
  });

  test('a call that is held up says which result it waits for', async () => {
    const { blocked } = await foresee('\nx=$(llm a | wc -c)\nllm "$x"');
    expect(blocked).toMatchObject([{ line: 3, tool: 'llm', sources: [{ kind: 'call', tool: 'llm', line: 2 }] }]);
  });
});

describe('levels', () => {
  test('aggressive guesses at rounds past an exit', async () => {
    const source = 'for d in a b c; do [[ $(llm $d) ]] && break; done';
    expect(await wanted(source, { level: 'aggressive' })).toEqual(['a', 'b?', 'c?']);
  });

  test('cautious takes only finished statements, and no check for granted', async () => {
    const source = '[[ $(llm a) ]] || exit 1\nllm b\nfor d in c; do llm $d;';
    expect(await wanted(source, { level: 'cautious', ended: false })).toEqual(['a', 'b?']);
  });
});

describe('a cell that is still streaming', () => {
  test.for<[string, string[]]>([
    ['llm "a"', []],
    ['llm "a" \\\n', []],
    ['llm "a;\n', []],
    ['llm a |', ['a']],
    ['x=$(llm "a")', ['a']],
    ['llm "b $(llm a)', ['a']],
    ['llm "$(echo a;', []],
    ['f() { llm "$2"; }; f "$(echo a)', []],
    ['x=`llm a`', ['a']],
    ['```bash\r\nllm a\r\n``', ['a']],
    ["# llm a; it's\nllm b\n", ['b']],
    ['for d in a b; do\n  x=$(llm "$d")', ['a', 'b']],
    ['for d in a b; do if [[ $(llm $d)', ['a', 'b']],
    ['for ((i = 0; i < 2; i++)); do llm $i;', ['0', '1']],
    ['for d in a b; do case $d in\n a | c) llm 1 ;;\n b) llm 2\n', ['1', '2']],
    ['seq 2 | while read -r n; do { llm $n;', ['1', '2']],
    ['x=( "$(llm a)"', ['a']],
    ['x=$(( 1 + ($(llm a)', ['a']],
    ['function f {\n llm "$1"\n}\ng() { f b; }\nf a; g\n', ['a', 'b']],
    ['llm <<END\na;\n', []],
    ['llm <<END\na\nEND\n', ['a']],
    ['while true; do llm a\n', ['a']],
    ['i=0; while ((i < 3)); do llm $i\n', ['0']],
    ['i=0; while ((i < 3)); do llm $i; i=$((i + 1))\n', ['0', '1', '2']],
    ['s=""; for d in a b; do r=$(llm "$s$d")\n', ['a']],
  ])('%j', async ([source, expected]) => {
    expect((await wanted(source, { ended: false })).filter((input) => !input.endsWith('?'))).toEqual(expected);
  });

  test('a whole cell with a syntax error wants nothing', async () => {
    expect(await wanted('llm a\nfi')).toEqual([]);
  });
});
