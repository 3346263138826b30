"""Run by serve.test.ts, which sets SPTC_COMMAND and PYTHONPATH."""

import json
import os
import sys
import threading
import unittest
from unittest import mock

from sptc import Server, SptcError, Tool

COMMAND = json.loads(os.environ["SPTC_COMMAND"])
PATIENCE = 20


class ClientTest(unittest.TestCase):
    def start(self, tools=None, **options):
        server = Server(tools, command=COMMAND, **options)
        self.addCleanup(server.close)
        return server

    def test_calls_run_together_before_the_cell_ends(self):
        together = threading.Barrier(4, timeout=PATIENCE)

        def shout(text, call):
            together.wait()
            return text.upper()

        repl = self.start({"shout": Tool(shout, effect="pure", description="Shouts.")}).repl(variables={"words": ["é", "b", "😀"]})
        self.assertIn("Shouts.", repl.description)
        cell = repl.cell()
        cell.write("const out = [];\nfor (const word of words) out.push(await shout(word));\n")
        together.wait()
        cell.write("out")
        cell.end()
        result = cell.run()
        self.assertEqual(result["value"], ["É", "B", "😀"])
        self.assertEqual(result["stats"]["claimed"], 3)

    def test_a_suspended_cell_is_resumed_by_another_server(self):
        sent, asked = [], []
        tools = {"send": Tool(lambda text, call: sent.append(text))}
        first = self.start(tools, authorize=lambda call: asked.append(call.id) or "suspend").repl().run("await send('a'); 1")
        self.assertEqual((first["error"]["name"], sent), ("SuspendedError", []))
        repl = self.start(tools, authorize=lambda call: call.id in asked).repl(snapshot=first["suspended"])
        self.assertEqual((repl.resume()["value"], sent), (1, ["a"]))

    def test_abort_cancels_an_early_call(self):
        started, cancelled = threading.Event(), threading.Event()

        def hang(_, call):
            started.set()
            if call.cancelled.wait(PATIENCE):
                cancelled.set()

        cell = self.start({"hang": Tool(hang, effect="pure")}).repl().cell()
        cell.write("await hang();\n")
        self.assertTrue(started.wait(PATIENCE))
        cell.abort()
        self.assertTrue(cancelled.wait(PATIENCE))

    def test_failures_reach_the_cell(self):
        tools = {"divide": Tool(lambda n, _: 1 / n), "odd": Tool(lambda *_: {1, 2}), "nothing": Tool(lambda *_: None)}
        repl = self.start(tools, authorize=lambda call: call.input != 5).repl()
        self.assertEqual(repl.run("await divide(0)")["error"]["name"], "ZeroDivisionError")
        self.assertIn("not JSON serializable", repl.run("await odd()")["text"])
        self.assertIn("error", repl.run("await divide(5)"))
        self.assertEqual(repl.run("[await divide(2), await nothing()]")["value"], [0.5, None])

    def test_a_call_ends_however_its_tool_dies(self):
        class Unprintable(Exception):
            def __str__(self):
                raise SystemExit

        errors = [SystemExit(3), KeyboardInterrupt(), Unprintable(), ValueError("x" * 1_000_000), OSError(2, "Gone")]

        def die(index, _):
            raise errors[index]

        repl = self.start({"die": Tool(die)}).repl()
        for index, error in enumerate(errors):
            self.assertEqual(repl.run(f"await die({index})")["error"]["name"], type(error).__name__)
        self.assertEqual(repl.run("await die(4).catch((error) => error.code)")["value"], "ENOENT")

    def test_a_value_that_python_cannot_read_fails_only_its_own_request(self):
        server = self.start({"save": Tool(lambda *_: None)})
        repl, other = server.repl(events=["call"]), server.repl()
        loads = json.loads

        # How deep Python reads depends on its version, so this stands in for the limit.
        def shallow(line):
            if b"[" * 50 in line:
                raise RecursionError
            return loads(line)

        with mock.patch("json.loads", shallow):
            self.assertRaises(SptcError, repl.run, "let deep = []; for (let i = 0; i < 60; i++) deep = [deep]; deep")
            self.assertEqual(repl.run("await save(deep).catch((error) => error.toolName)")["value"], "save")
            self.assertEqual(other.run("1 + 1")["value"], 2)

    def test_state(self):
        server = self.start()
        repl = server.repl()
        repl.set("n", 2)
        repl.invalidate(resources=["a"])
        snapshot = repl.snapshot()
        repl.dispose()
        self.assertEqual(server.repl(snapshot=snapshot).get("n"), 2)
        self.assertRaisesRegex(SptcError, "There is no REPL", repl.get, "n")

    def test_a_server_that_refuses_or_has_gone_raises(self):
        self.assertRaisesRegex(SptcError, "effect", self.start, {"a": Tool(print, effect="safe")})
        self.assertRaisesRegex(SptcError, "has exited", Server, command=[sys.executable, "-c", "input()"])
        server = self.start()
        server.close()
        self.assertRaisesRegex(SptcError, "has exited", server.repl)


if __name__ == "__main__":
    unittest.main()
