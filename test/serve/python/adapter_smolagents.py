from scripted import URL, ScriptedTest  # isort: skip

import gc
import io
import weakref

import PIL.Image
import smolagents

from sptc.adapters.smolagents import CodeAgent, Executor

LOOP = "out = []\nfor word in words:\n    out.append(ask(word))\nprint(len(out), 'done')\n"
PURE = {"effects": {"ask": "pure"}}


def action(code):
    return f"Thought: Let me see.\n<code>\n{code}\n</code>"


def model(name):
    return smolagents.OpenAIModel(name, api_base=URL, api_key="none", client_kwargs={"max_retries": 0})


class Ask(smolagents.Tool):
    name = "ask"
    description = "Asks a model."
    output_type = "string"

    def __init__(self):
        super().__init__()
        self.inputs = {"prompt": {"type": "string", "description": "The question."}}
        self.models = []

    def setup(self):
        self.models.append(model("small"))
        super().setup()

    def forward(self, prompt):
        return self.models[0]([{"role": "user", "content": prompt}]).content


class SmolagentsTest(ScriptedTest):
    def agent(self, kind=CodeAgent, **options):
        return self.enterContext(kind(tools=[Ask()], model=model("root"), verbosity_level=-1, **options))

    def test_calls_start_while_the_model_writes(self):
        for tags, start, end in [(None, "<code>\n", "</code>"), ("markdown", "```python\n", "```")]:
            self.script([f"Thought: Let me see.\n{start}{LOOP}", 3, end], f"{start}final_answer(out)\nask('never')\n")
            agent = self.agent(stream_outputs=True, executor_kwargs=PURE, code_block_tags=tags)
            self.assertEqual(agent.run("Ask.", additional_args={"words": ["a", "b", "c"]}), ["A", "B", "C"])
            self.assertEqual((sorted(self.queries()), len(agent.tools["ask"].models)), (["a", "b", "c"], 1))
            self.assertIn("3 done", self.told(1))

    def test_the_executor_serves_the_frameworks_own_agent(self):
        self.script(action(LOOP), action("final_answer(answer=len(out))"))
        agent = self.agent(smolagents.CodeAgent, executor=Executor(**PURE))
        self.assertEqual(agent.run("Ask.", additional_args={"words": ["one of 2 a", "one of 2 b"]}), 2)

    def test_the_steps_are_those_of_the_frameworks_own_executor(self):
        cells = [
            "print('before')\n1 / 0",
            "[ask('a'), ask(prompt='b'), ask({'prompt': 'c'}), sqrt(6.25)]",
            "try:\n    final_answer({'done': 2 ** 70})\nexcept Exception:\n    pass",
        ]
        runs = []
        for kind in (smolagents.CodeAgent, CodeAgent):
            self.script(*map(action, cells))
            agent = self.agent(kind)
            answer = agent.run("Try.")
            runs.append((answer, [step.observations for step in agent.memory.steps[1:]]))
            self.assertIn("ZeroDivisionError", self.told(1))
        self.assertEqual(runs[1], runs[0])

    def test_a_tool_that_is_named_as_a_built_in_is_called_by_that_name(self):
        self.script(action("final_answer(format('a'))"))
        named = Ask()
        named.name = "format"
        agent = self.enterContext(CodeAgent(tools=[named], model=model("root"), verbosity_level=-1))
        self.assertEqual(agent.run("Ask."), "A")

    def test_state_outlasts_a_run_and_a_change_of_tools(self):
        agent = self.agent()
        self.script(action("kept = 7\nfinal_answer(1)"))
        agent.run("Keep.")
        helper = CodeAgent(tools=[], model=model("root"), name="helper", description="Helps.", verbosity_level=-1)
        agent._setup_managed_agents([self.enterContext(helper)])
        self.script(action("final_answer([kept, more, helper(task='Help.')[-6:]])"), action("final_answer('helped')"))
        self.assertEqual(agent.run("Use.", additional_args={"more": b"\0"}), [7, b"\0", "helped"])

    def test_the_model_is_shown_images_and_the_writes_of_a_failed_cell(self):
        picture = io.BytesIO()
        PIL.Image.new("RGB", (2, 3)).save(picture, "PNG")
        shows = "".join(
            f"display({{'mimeType': 'image/png', 'data': {data!r}}})\n" for data in (picture.getvalue(), b"no")
        )
        self.script(action(f"{shows}ask('sent'.upper())\n1 / 0"), action("final_answer(1)"))
        events = []
        agent = self.agent(executor_kwargs={"on": {"call": events.append}})
        agent.run("Show.")
        self.assertEqual([image.size for image in agent.memory.steps[1].observations_images], [(2, 3)])
        self.assertRegex(self.told(1), "(?s)data:image/png.*attachment 2 .* is not shown.*completed: ask.*SENT")
        self.assertEqual(events[0]["tool"], "ask")

    def test_an_agent_that_is_dropped_takes_its_repl_with_it(self):
        self.script(action("final_answer(1)"))
        agent = CodeAgent(tools=[Ask()], model=model("root"), verbosity_level=-1, stream_outputs=True)
        agent.run("End.")
        repl = weakref.ref(agent.python_executor.repl)
        del agent
        gc.collect()
        self.assertIsNone(repl())

    def test_the_manuals_example(self):
        search = Ask()
        search.name = "search"
        self.script(action("final_answer(search('abc'))"))
        self.assertEqual(self.example("smolagents", search=search, model=model("root"), task="Shout."), "ABC")
