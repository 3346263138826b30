// V8 compiles each function of WebAssembly when it is first called, which would slow a process's first cell by a tenth of
// a second. So a process runs a typical cell as soon as it has nothing else to do, and then undoes it.
import type { SandboxLimits } from '../../process/protocol.js';
import type { Guest } from './guest.js';

const SAMPLE_CELL = `import json, re
from collections import Counter, defaultdict

def label(text: str, limit=3):
    try:
        return json.loads(json.dumps({"label": text.strip().lower()[:limit], "n": [1, 0.5]}))["label"]
    except (KeyError, ValueError) as error:
        raise RuntimeError("%s" % error)

groups = defaultdict(list)
for i, doc in enumerate(["A b", "c d"] * 2):
    if re.search(r"(\\w+) [a-d]", doc) and i not in {5, 6} and not doc.startswith("x"):
        groups[label(doc)].append(f"{i + 1:>2} {doc!r} {i / 3:.1f}")
for key, members in sorted(groups.items(), key=lambda item: -len(item[1])):
    print(key, ", ".join(members).replace("a", "b").split(), Counter(m for m in members).most_common(1))
[sum(map(len, groups)), dict(zip("ab", range(2)))]`;

let isWarm = false;

/** Does nothing the second time. The REPL's memory must have just been saved. */
export async function warmUp(guest: Guest, limits: SandboxLimits): Promise<void> {
  if (isWarm) return;
  isWarm = true;
  await guest.enter('run', [0, SAMPLE_CELL, 0, { ...limits, nestingDepth: Infinity }], {});
  await guest.enter('begin', [undefined, { maxMs: 10, maxChars: Infinity, pristine: true }], {});
  await guest.interpreter.reset();
}
