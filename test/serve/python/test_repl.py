import asyncio
import contextvars
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from support import PATIENCE, Gate, ReplTest

import sptc


class CellTest(ReplTest):
    def test_an_aborted_cell_cancels_its_calls_and_still_gives_a_result(self):
        gate = Gate()
        repl = self.javascript(tools={"hang": sptc.tool(gate, effect="pure")})
        with repl.cell() as cell:
            cell.write("await hang();\n")
            self.happens(gate.started)
        self.happens(gate.cancelled)
        cell.write("ignored")
        self.assertEqual(cell.run()["error"]["name"], "AbortError")

    def test_a_quota_counts_a_call_once_and_its_costs_reach_the_stats(self):
        asked, reports, started = [], [], threading.Event()

        def llm():
            call = sptc.current_call()
            with self.assertRaisesRegex(TypeError, "'usd' of call.report must be a finite number"):
                call.report(usd=float("nan"))
            call.report({"usd": 0.5}, tokens=12, cached=None)
            started.set()

        def authorize(call):
            asked.append(call.claiming)
            return True

        repl = self.javascript(tools=[sptc.tool(llm, effect="pure")], authorize=authorize)
        repl.on("report", reports.append)
        cell = repl.cell()
        cell.write("await llm();\n")
        self.happens(started)
        self.assertEqual(cell.run()["stats"]["reported"], {"usd": 0.5, "tokens": 12})
        self.assertEqual(asked, [False, True])
        self.assertEqual([event["amounts"] for event in reports], [{"usd": 0.5, "tokens": 12}])

    def test_another_thread_aborts_a_cell_or_disposes_its_repl(self):
        for stop in (lambda _, cell: cell.abort(), lambda repl, _: repl.dispose()):
            gate = Gate()
            repl = self.javascript(tools={"hang": gate})
            cell = repl.cell()
            with ThreadPoolExecutor() as pool:
                running = pool.submit(cell.run, source="await hang()")
                self.happens(gate.started)
                stop(repl, cell)
                self.assertEqual(running.result(PATIENCE)["error"]["name"], "AbortError")

    def test_a_cell_runs_once(self):
        repl = self.javascript(variables={"n": 0})
        cell = repl.cell()
        cell.write("++n")
        self.assertEqual([cell.run()["value"], cell.run()["value"], repl.get("n")], [1, 1, 1])
        self.assertRaisesRegex(sptc.SptcError, "after cell.end or cell.run", cell.write, "more")

    def test_misuse_raises_and_names_the_cause(self):
        repl = self.javascript()
        self.assertRaisesRegex(sptc.SptcError, "speculation", repl.run, "1", speculation="fast")
        self.assertRaisesRegex(sptc.SptcError, "speculation", repl.cell, speculation="fast")
        self.assertRaisesRegex(TypeError, "must be a str", repl.cell().write, None)
        self.assertRaisesRegex(ValueError, "name of an event", repl.on, "calls", print)
        self.assertRaisesRegex(TypeError, "listener must be a function", repl.on, "call", None)
        self.assertRaisesRegex(TypeError, "must be a str", repl.run, None)
        self.assertRaisesRegex(TypeError, "must be a str", repl.cell().run, source=b"1")
        self.assertRaisesRegex(sptc.SptcError, "no option 'varaibles'.* variables", self.javascript, varaibles={})
        wrong = {"tools": abs, "variables": ["a"], "packages": "lib", "authorize": True, "parent": "1", "snapshot": "a"}
        for name, value in {**wrong, "host": "localhost"}.items():
            self.assertRaisesRegex(sptc.SptcError, f"option {name} must be", self.javascript, **{name: value})
        self.assertRaisesRegex(sptc.SptcError, "snapshot", self.javascript, snapshot=b"")
        self.assertRaisesRegex(
            sptc.SptcError, "Tool a: .*effect", self.javascript, tools={"a": sptc.tool(abs, effect="")}
        )
        self.assertRaisesRegex(ValueError, "no name", self.javascript, tools=[lambda: 1])
        self.assertRaisesRegex(ValueError, "Two tools are named abs", self.javascript, tools=[abs, abs])
        repl.dispose()
        self.assertRaisesRegex(sptc.SptcError, "There is no REPL", repl.run, "1")

    def test_events_come_in_order_before_the_result(self):
        repl = self.javascript(tools={"load": lambda: b"\0"})
        heard = []
        repl.on("call", lambda event: heard.append((event["type"], event.get("result"))))
        stop = repl.on("output", lambda event: heard.append(event["text"]))
        repl.run("await load(); console.log(1)")
        self.assertEqual(heard, [("requested", None), ("started", None), ("ran", b"\0"), "1\n"])
        stop()
        repl.run("console.log(2)")
        self.assertEqual(len(heard), 4)

    def test_a_listener_that_fails_or_would_deadlock_is_logged(self):
        repl = self.javascript()
        repl.on("output", lambda _: sys.exit())
        repl.on("output", lambda _: repl.get("n"))
        with self.assertLogs("sptc") as logs:
            self.assertEqual(self.value(repl, "console.log(1); 2"), 2)
        self.assertEqual([type(record.exc_info[1]) for record in logs.records], [SystemExit, sptc.SptcError])


class CallTest(ReplTest):
    def test_a_call_ends_however_its_tool_does(self):
        class Unprintable(Exception):
            def __str__(self):
                raise ValueError

        def throw(error):
            raise error

        async def throw_later(error):
            raise error

        loop = []
        loop.append(loop)
        endings = {
            "SystemExit": lambda: sys.exit(1),
            "KeyboardInterrupt": lambda: throw_later(KeyboardInterrupt()),
            "CancelledError": lambda: throw_later(asyncio.CancelledError()),
            "Unprintable": lambda: throw(Unprintable()),
            "OSError": lambda: throw(OSError("\ud800" * 200_000)),
            "TypeError": lambda: object(),
            "ValueError": lambda: loop,
            "SptcError": lambda: "x" * sptc.MAX_MESSAGE_BYTES,
        }
        repl = self.javascript(tools=endings)
        for name in endings:
            self.assertEqual(repl.run(f"await tools.{name}()")["error"]["name"], name)

    def test_each_repl_has_its_own_caller_and_approvals(self):
        def whose() -> str:
            return sptc.current_call().caller.name

        def authorize(call):
            return call.caller.name == "first" or "truthy, but not True"

        callers = [threading.Thread(name=name) for name in ("first", "second")]
        first, second = (self.javascript(tools=[whose], caller=caller, authorize=authorize) for caller in callers)
        self.assertEqual(self.value(first, "await whose()"), "first")
        self.assertEqual(second.run("await whose()")["error"]["name"], "NotAllowedError")

    def test_threads_share_a_tools_limit_and_keep_their_own_context(self):
        tenant, alone = contextvars.ContextVar("tenant"), threading.Lock()

        @sptc.tool(effect="pure", concurrency=1)
        def whose(n: int):
            self.assertTrue(alone.acquire(blocking=False))
            threading.Event().wait(0.002)
            alone.release()
            return tenant.get()

        shared = self.javascript(tools=[whose])

        def work(number):
            tenant.set(number)
            source = "await Promise.all([1, 2, 3].map((n) => whose({ n })))"
            with sptc.create_repl(language="javascript", tools=[whose]) as own:
                return self.value(own, source) + self.value(shared, source)

        with ThreadPoolExecutor(6) as pool:
            self.assertEqual(list(pool.map(work, range(6))), [[number] * 6 for number in range(6)])

    def test_a_changed_stamp_drops_an_early_read(self):
        files, read_early = {"a": "old"}, threading.Event()

        @sptc.tool(effect="read", stamp=lambda path: files[path])
        def read(path: str):
            text = files[path]
            read_early.set()
            return text

        cell = self.javascript(tools=[read]).cell()
        cell.write("await read({ path: 'a' });\n")
        self.happens(read_early)
        files["a"] = "new"
        self.assertEqual(cell.run()["value"], "new")

    def test_the_child_of_an_early_call_never_writes_early(self):
        saved, asked = [], threading.Event()

        @sptc.tool(effect="pure")
        def delegate():
            tools = {"save": lambda: saved.append(sptc.current_call().speculative)}
            with sptc.create_repl(language="javascript", tools=tools, parent=sptc.current_call()) as child:
                child.on("call", lambda _: asked.set())
                return child.run("await save(); 'done'")["value"]

        cell = self.javascript(tools=[delegate]).cell()
        cell.write("await delegate();\n")
        self.happens(asked)
        self.assertEqual(saved, [])
        result = cell.run()
        self.assertEqual((result["value"], result["stats"]["claimed"], saved), ("done", 1, [False]))
