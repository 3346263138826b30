from scripted import URL, ScriptedTest  # isort: skip

from rlm import RLM
from rlm.logger import RLMLogger

from sptc.adapters.rlm import sandbox


def block(code):
    return f"Let me see.\n```repl\n{code}\n```"


def final(expression):
    return f"answer['content'] = {expression}\nanswer['ready'] = True"


def backend(name):
    return {"model_name": name, "base_url": URL, "api_key": "none", "max_retries": 0}


class RlmTest(ScriptedTest):
    def rlm(self, environment=None, **options):
        rlm = RLM(
            backend_kwargs=backend("root"),
            other_backends=["openai"],
            other_backend_kwargs=[backend("small")],
            environment=environment or sandbox(),
            **options,
        )
        self.addCleanup(rlm.close)
        return rlm

    def test_a_plain_loop_makes_its_queries_together(self):
        loop = "out = []\nfor word in context:\n    out.append(llm_query('one of 3 ' + word))\nprint(len(out), 'done')"
        self.script(block(loop), block(final("' '.join(text[-1] for text in out)")))
        result = self.rlm(logger=RLMLogger()).completion(["a", "b", "c"])
        self.assertEqual((result.response, len(self.queries())), ("A B C", 3))
        self.assertIn("3 done", self.told(1))
        self.assertRegex(self.told(1), r"REPL variables: \[.*'out'")
        self.assertEqual(len(result.metadata["iterations"][0]["code_blocks"][0]["result"]["rlm_calls"]), 3)

    def test_the_answer_is_that_of_rlms_own_environment(self):
        cells = [
            "replies = llm_query_batched(['a', 'fail', 'b']) + [llm_query('fail')]",
            "replies += [llm_query(prompt='c', model='small'), rlm_query('d')]",
            "context = llm_query = None\nanswer = 'not a dict'",
            "shown = SHOW_VARS()",
            final(
                "[[r[:6] for r in replies], context, llm_query('f'), scale(2, by=RATE), \"'replies': 'list'\" in shown]"
            ),
        ]
        tools = {"scale": {"tool": lambda n, by=1: n * by, "description": "Scales."}, "RATE": 1.5}
        answers = []
        for environment in ("local", sandbox()):
            self.script(*map(block, cells))
            answers.append(self.rlm(environment, custom_tools=tools).completion({"2": 2.0, "1": 2**70}).response)
        self.assertEqual(answers[1], answers[0])
        self.assertIn("['A', 'Error:', 'B', 'Error:', 'C', 'D']", answers[0])

    def test_errors_reach_the_model_and_count(self):
        self.script(block("print('before')\n1 / 0"), block("def ("), block("answer = {'content': 1, 'ready': True}"))
        self.assertEqual(self.rlm().completion("").response, "1")
        self.assertRegex(self.told(1), "before.*ZeroDivisionError")
        self.assertIn("SyntaxError", self.told(2))
        self.script(block("1 / 0"))
        self.assertRaisesRegex(Exception, "Error threshold", self.rlm(max_errors=1).completion, "")

    def test_a_persistent_rlm_keeps_contexts_histories_and_variables(self):
        rlm = self.rlm(persistent=True)
        second = final("[kept, context, context_1, history[0]['role'], llm_query('x')]")
        self.script(block("kept = 7\n" + final("'first'")), block("pass"), block(second))
        self.assertEqual(rlm.completion("one").response, "first")
        self.assertEqual(rlm.completion("two").response, "[7, 'one', 'two', 'system', 'X']")
        repl = rlm._persistent_env.repl
        rlm.close()
        self.assertRaisesRegex(Exception, "There is no REPL", repl.get, "kept")

    def test_compaction_fills_history(self):
        self.script("A summary.", block(final("history[0]['content']")))
        rlm = self.rlm(compaction=True, compaction_threshold_pct=0)
        self.assertEqual(rlm.completion("").response, "A summary.")

    def test_a_child_is_sandboxed_too_and_writes_once(self):
        saved = []
        child = "import sys\nsave(context)\n" + final("sys.platform")
        self.script(block(final("rlm_query_batched(['task']) + [llm_query('x')]")), block(child))
        rlm = self.rlm(max_depth=2, custom_tools={"save": saved.append})
        self.assertEqual((rlm.completion("").response, saved), ("['emscripten', 'X']", ["task"]))

    def test_the_manuals_example(self):
        self.script(block(final("context[::-1]")))
        self.assertEqual(self.example("rlm", name="root", context="abc", question="Reverse it."), "cba")
