"""Progress, attachments, effects by input, changes of tools, and what a failure tells."""

import gc
import threading

from support import PATIENCE, ReplTest

import sptc


class AbilitiesTest(ReplTest):
    def test_a_tools_progress_reaches_the_listeners_even_if_it_cannot_be_copied(self):
        def work():
            for data in ({"done": 2**70}, range(3)):
                sptc.current_call().progress(data)

        repl, heard = self.javascript(tools=[work]), []
        repl.on("progress", lambda event: heard.append((event["tool"], event["data"])))
        self.value(repl, "await work()")
        self.assertEqual(heard, [("work", {"done": 2**70}), ("work", "range(0, 3)")])

    def test_a_failed_cell_keeps_its_attachments_its_writes_and_the_code_of_its_error(self):
        def save(value):
            if value == "missing":
                raise FileNotFoundError("No such file")

        repl = self.javascript(tools=[save])
        result = repl.run(
            "display({ mimeType: 'image/png', data: 'AP8=' });"
            "await save({ value: 1n << 70n });"
            "await save({ value: 'missing' }).catch((error) => { throw new Error(error.code) })"
        )
        self.assertEqual(result["attachments"], [{"mimeType": "image/png", "data": b"\0\xff"}])
        self.assertEqual(result["error"]["message"], "ENOENT")
        self.assertEqual(result["error"]["writes"], [{"tool": "save", "args": [{"value": 2**70}]}])
        self.assertRegex(result["errorText"], "(?s)ENOENT.*save")

    def test_only_the_inputs_that_fit_effect_of_run_early(self):
        calls, started = [], threading.Event()
        select = {"type": "object", "required": ["query"], "properties": {"query": {"pattern": "^SELECT "}}}

        @sptc.tool(effectOf={"read": select})
        def sql(query: str):
            call = sptc.current_call()
            calls.append((query, call.effect, call.speculative))
            started.set()

        cell = self.javascript(tools=[sql]).cell()
        cell.write("await sql({ query: 'SELECT 1' });\nawait sql({ query: 'DROP t' });\n")
        self.happens(started)
        cell.run()
        self.assertEqual(calls, [("SELECT 1", "read", True), ("DROP t", "write", False)])
        self.assertRaisesRegex(TypeError, "cannot be a function", sptc.tool, print, effectOf=lambda: "read")
        unreadable = sptc.tool(print, effectOf={"read": {"pattern": "(?P<verb>SELECT)"}})
        self.assertRaisesRegex(sptc.SptcError, "regular expression", self.javascript, tools=[unreadable])

    def test_tools_change_between_cells_and_a_running_cell_keeps_its_own(self):
        started, changed = threading.Event(), threading.Event()

        def hold():
            started.set()
            changed.wait(PATIENCE)

        repl = self.javascript(tools={"hold": hold, "name": lambda: "old"})
        running = threading.Thread(target=repl.run, args=["await hold(); const first = await tools.name()"])
        running.start()
        self.happens(started)
        change = repl._set_tools({"hold": None, "name": lambda: "new"})
        gc.collect()
        changed.set()
        running.join()
        change.result()
        repl.set_tools({"added": lambda: 1})
        gc.collect()
        source = "[first, await tools.name(), typeof tools.hold, await added()]"
        self.assertEqual(self.value(repl, source), ["old", "new", "undefined", 1])
        self.assertIn("added", repl.describe())

    def test_bash_cells_call_functions_and_get_their_values(self):
        def scale(name: str, by: float = 1.0):
            return {"10": name, "by": by * 2}

        repl = self.repl(language="bash", tools=[scale], variables={"whole": 2.0})
        result = repl.run('scale --name a --by "$whole"')
        self.assertEqual(result["text"], '{"10":"a","by":4}')

    def test_a_large_catalogue_is_searched(self):
        def weather(city: str):
            """Gives the forecast."""

        repl = self.javascript(tools=[weather], toolSearch=True)
        self.assertNotIn("forecast", repl.describe())
        self.assertIn("city: string", repl.run("await searchTools('forecast')")["text"])
