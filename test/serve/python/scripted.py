"""The scripted model that adapters.test.ts serves.

The model `root` gives the replies of the script in turn. A number in a reply holds the stream until that many queries
have arrived, which shows with no clock that they started while the model wrote. The model `small` answers a query in
capitals. It refuses one that starts with "fail", and holds one that starts with "one of N" until N have arrived.
"""

import json
import os
import sys
import unittest
import urllib.request

URL = os.environ["MODEL_URL"]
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

    def tearDown(self):
        self.assertEqual(strays, [])
