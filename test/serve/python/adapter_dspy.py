from scripted import URL, ScriptedTest  # isort: skip

import asyncio

import dspy
import pydantic
from dspy.primitives.code_interpreter import CodeExecutionError, CodeInterpreterError, FinalOutput

import sptc
from sptc.adapters.dspy import RLM, Interpreter

START = "<plan>Let me see.</plan>\n<code>\n```python\n"
END = "\n```\n</code>"
LOOP = "out = []\nfor word in words:\n    out.append(llm_query(word))\nprint(len(out), 'done')\n"


def action(code):
    return START + code + END


def model(name):
    return dspy.LM(f"openai/{name}", model_type="chat", api_base=URL, api_key="none", cache=False, num_retries=0)


class DspyTest(ScriptedTest):
    def setUp(self):
        self.enterContext(dspy.context(lm=model("root")))

    def rlm(self, signature="words: list[str] -> answer", **options):
        return RLM(signature, sub_lm=model("small"), **options)

    def test_a_plain_loop_makes_its_queries_together(self):
        self.script(action(LOOP), action("SUBMIT(out[2][-1], count=len(out))\nprint('never')"))
        rlm = self.rlm("words: list[str] -> answer, count: float").deepcopy()
        result = rlm(words=["one of 3 a", "one of 3 b", "one of 3 c"])
        self.assertEqual((result.answer, result.count, len(self.queries())), ("C", 3.0, 3))
        self.assertIn("3 done", self.told(1))
        self.assertNotIn("import dspy", self.told(0))

    def test_queries_start_while_the_model_writes(self):
        def streamified(**inputs):
            return list(dspy.streamify(self.rlm(), async_streaming=False)(**inputs))[-1]

        for run in (
            self.rlm(stream=True),
            lambda **inputs: asyncio.run(self.rlm(stream=True).acall(**inputs)),
            streamified,
        ):
            self.script([START + LOOP, 2, END], [START + "last = llm_query(out[0] + '!')\n", 3, "SUBMIT(last)" + END])
            self.assertEqual(run(words=["a", "b"]).answer, "A!")
            self.assertEqual(sorted(self.queries()), ["A!", "a", "b"])

    def test_the_chat_adapters_format_streams_too(self):
        start = "[[ ## plan ## ]]\nLet me see.\n\n[[ ## code ## ]]\n"
        self.script([start + LOOP, 2, "SUBMIT(out[1])\n\n[[ ## completed ## ]]"])
        with dspy.context(adapter=dspy.ChatAdapter()):
            self.assertEqual(self.rlm(stream=True)(words=["a", "b"]).answer, "B")

    def test_only_real_calls_count_against_the_limit(self):
        wasteful = [START + LOOP, 2, "this does not parse" + END]
        counted = "got = []\nfor word in 'xyz':\n    got.append(llm_query(word))"
        self.script(wasteful, action(counted), action("SUBMIT(''.join(got))"))
        self.assertEqual(self.rlm(stream=True, max_llm_calls=2)(words=["a", "b"]).answer, "XY")
        self.assertIn("LLM call limit exceeded", self.told(2))
        self.assertEqual(sorted(self.queries()), ["a", "b", "x", "y"])

    def test_tools_batches_and_errors(self):
        async def repeat(text: str, times: int = 2) -> str:
            """Repeats a text."""
            return text * times + dspy.settings.lm.model

        self.script(
            action("words.clear()\n1 / 0"),
            action("def ("),
            action("SUBMIT(wrong=1)"),
            action("replies = llm_query_batched(words + ['fail'])\nreplies[-1][:7]"),
            action("SUBMIT(repeat(replies[0], times=3))"),
        )
        result = self.rlm(tools=[repeat], sptc={"effects": {"repeat": "pure"}})(words=["a"])
        self.assertEqual(result.answer, "AAAopenai/root")
        outputs = [entry["output"] for entry in result.trajectory]
        for output, expected in zip(outputs, ["ZeroDivisionError", "SyntaxError", "'answer'", "[ERROR]"], strict=False):
            self.assertIn(expected, output)

    def test_the_interpreter_serves_dspys_own_rlm(self):
        self.script(action("SUBMIT(llm_query(text))"))
        rlm = dspy.RLM("text -> answer", sub_lm=model("small"), interpreter_factory=Interpreter)
        with self.assertLogs("dspy.predict.rlm", "WARNING"):
            self.assertEqual(rlm(text="a").answer, "A")

    def test_the_interpreter_keeps_its_contract(self):
        interpreter = Interpreter()
        self.assertIsNone(interpreter.execute("kept = n", {"n": 2}))
        self.assertRaises(SyntaxError, interpreter.execute, "def (")
        self.assertRaises(CodeExecutionError, interpreter.execute, "missing")
        interpreter.tools["double"] = lambda n: 2 * n
        self.assertEqual(interpreter.execute("SUBMIT(double(kept))"), FinalOutput({"output": 4}))
        self.assertRaisesRegex(CodeExecutionError, "completed: double", interpreter.execute, "double(1)\n1 / 0")
        self.assertIn("Only text", interpreter.execute("display({'mimeType': 'image/png', 'data': b'1'})"))
        self.assertRaisesRegex(CodeInterpreterError, "variable odd", interpreter.execute, "", {"odd": object()})
        interpreter.shutdown()
        self.assertRaises(CodeInterpreterError, interpreter.execute, "kept")

    def test_a_failed_early_query_is_charged_once(self):
        code = "try:\n    llm_query('fail')\nexcept Exception:\n    pass\n"
        self.script([START + code, 1, END], action("SUBMIT(llm_query('a'))"))
        self.assertEqual(self.rlm(stream=True, max_llm_calls=2)(words=[]).answer, "A")

    def test_a_function_takes_and_gives_pydantic_models(self):
        """This is here because DSPy brings Pydantic."""

        class Order(pydantic.BaseModel):
            count: int = pydantic.Field(gt=0)
            note: str = ""

        def double(order: Order) -> Order:
            return order.model_copy(update={"count": 2 * order.count})

        with sptc.create_repl(tools=[double]) as repl:
            self.assertIn("note: NotRequired[str]", repl.describe())
            self.assertEqual(repl.run("double({'count': 2})")["value"], {"count": 4, "note": ""})
            self.assertIn("greater than 0", repl.run("double({'count': 0})")["text"])

    def test_the_manuals_example(self):
        def search(query: str) -> str:
            return query[::-1]

        self.script(action("SUBMIT(search(context))"))
        self.assertEqual(self.example("dspy", search=search, context="abc", question="Reverse it."), "cba")
