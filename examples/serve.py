"""A Python host for `sptc serve`. The model and its sub-model are simulated.

python3 examples/serve.py
"""

import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "clients" / "python"))

from sptc import Server, Tool

CELL = """const labels = [];
for (const review of reviews) {
  labels.push(await llm('Positive or negative? ' + review));
}
labels.filter((label) => label === 'positive').length + ' of ' + labels.length + ' are positive'"""


def llm(prompt, call):
    call.cancelled.wait(0.5)
    return "positive" if "good" in prompt else "negative"


tools = {"llm": Tool(llm, effect="pure", concurrency=8, inputSchema={"type": "string"})}
with Server(tools, command=["node", str(ROOT / "dist/src/cli/main.js"), "serve"]) as server:
    repl = server.repl(variables={"reviews": ["good fit", "broke at once", "good value", "too loud"]})
    cell = repl.cell()
    for start in range(0, len(CELL), 4):
        cell.write(CELL[start : start + 4])
        time.sleep(0.02)
    result = cell.run()
    print(result["text"])
    print(f"{result['stats']['claimed']} calls to the simulated model started early.")
