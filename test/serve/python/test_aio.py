import asyncio
import unittest

from support import PATIENCE, ReplTest

import sptc
import sptc.aio


class AsyncioTest(unittest.IsolatedAsyncioTestCase):
    async def repl(self, **options):
        repl = await sptc.aio.create_repl(language="javascript", **options)
        self.addAsyncCleanup(repl.dispose)
        return repl

    async def test_tools_approvals_and_listeners_run_on_the_callers_loop(self):
        loops, arrived, together = set(), [], asyncio.Event()

        @sptc.tool(effect="pure")
        async def shout(text: str) -> str:
            arrived.append(sptc.current_call().speculative)
            if len(arrived) == 3:
                together.set()
            await together.wait()
            return text.upper()

        async def note(_):
            loops.add(asyncio.get_running_loop())
            return True

        repl = await self.repl(tools=[shout], authorize=note, variables={"words": ["a", "b", "c"]})
        repl.on("cell", note)
        with repl.cell() as cell:
            cell.write("const out = [];\nfor (const text of words) out.push(await shout({ text }));\n")
            await asyncio.wait_for(together.wait(), PATIENCE)
            cell.write("out")
            self.assertEqual((await cell.run())["value"], ["A", "B", "C"])
        self.assertEqual((arrived, loops), ([True] * 3, {asyncio.get_running_loop()}))

    async def test_cancelling_a_run_aborts_the_cell_and_cancels_its_tool(self):
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def hang():
            started.set()
            try:
                await asyncio.Future()
            finally:
                cancelled.set()

        repl = await self.repl(tools=[hang])
        running = asyncio.create_task(repl.run("await hang()"))
        await asyncio.wait_for(started.wait(), PATIENCE)
        running.cancel()
        await asyncio.wait_for(cancelled.wait(), PATIENCE)
        self.assertEqual((await repl.run("6 * 7"))["value"], 42)

    async def test_state(self):
        async with sptc.Host() as host:
            repl = await self.repl(host=host)
            await repl.set("n", 2**70)
            await repl.invalidate()
            resumed = await self.repl(snapshot=await repl.snapshot())
        self.assertEqual(await resumed.get("n"), 2**70)
        with self.assertRaisesRegex(sptc.SptcError, "has exited"):
            await repl.get("n")


class ClosedLoopTest(ReplTest):
    def test_a_loop_that_ends_during_a_call_gives_up_the_tools_slot(self):
        started = []

        @sptc.tool(concurrency=1)
        async def save(wait: bool):
            if wait:
                started[0].set()
                await asyncio.Future()
            return "saved"

        async def leave_early():
            started.append(asyncio.Event())
            repl = await sptc.aio.create_repl(language="javascript", tools=[save])
            running = asyncio.create_task(repl.run("await Promise.all([save({ wait: true }), save({ wait: true })])"))
            await started[0].wait()
            return running

        asyncio.run(leave_early())
        repl = self.javascript(tools=[save], limits={"wallMs": PATIENCE * 1000})
        self.assertEqual(self.value(repl, "await save({ wait: false })"), "saved")
