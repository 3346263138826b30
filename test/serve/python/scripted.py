"""The scripted model that adapters.test.ts serves.

The model `root` gives the replies of the script in turn. A number in a reply holds the stream until that many queries
have arrived, which shows with no clock that they started while the model wrote. The model `small` answers a query in
capitals. It refuses one that starts with "fail", and holds one that starts with "one of N" until N have arrived.
"""

import contextlib
import io
import json
import os
import re
import sys
import unittest
import urllib.request
from pathlib import Path

URL = os.environ["OPENAI_BASE_URL"]
MANUAL = Path(__file__).parents[3] / "docs/python-hosts.md"
strays = []


def keep_to_loopback(event, args):
    host = args[0] if event == "socket.getaddrinfo" else args[1][0] if event == "socket.connect" else "127.0.0.1"
    if host != "127.0.0.1":
        strays.append(host)
        raise OSError(f"The tests reach only loopback, not {host}")


sys.addaudithook(keep_to_loopback)


def control(**fields):
    with urllib.request.urlopen(URL, json.dumps({"model": "control", **fields}).encode()) as response:
        return json.loads(json.load(response)["choices"][0]["message"]["content"])


class ScriptedTest(unittest.TestCase):
    def script(self, *replies):
        control(script=[[reply] if isinstance(reply, str) else reply for reply in replies])

    def told(self, turn):
        """All that the root model was sent in one turn."""
        return str(json.loads(control()["asked"][turn]))

    def queries(self):
        return control()["queries"]

    def example(self, adapter, **names):
        """Runs the manual's example for an adapter as it is printed, and gives the last line of its output."""
        blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(next(block for block in blocks if f"adapters.{adapter} " in block), names)
        return output.getvalue().splitlines()[-1]

    def tearDown(self):
        self.assertEqual(strays, [])
