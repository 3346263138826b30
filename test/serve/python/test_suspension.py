import asyncio
import unittest

from support import PATIENCE, ReplTest

import sptc
import sptc.aio


class SuspensionTest(ReplTest):
    def test_a_cell_is_resumed_by_another_server(self):
        made, asked = [], []

        def draft(to: str) -> bytes:
            made.append("draft")
            return to.encode()

        def send(body: bytes) -> int:
            made.append(body)
            return len(body)

        def authorize(call):
            if call.tool == "draft" or call.id in asked:
                return True
            asked.append(call.id)
            return "suspend"

        options = {"tools": [draft, send], "authorize": authorize}
        with sptc.Host() as host:
            first = self.repl(host=host, **options).run("print('a'); size = send(draft('ann')); print('b'); size")
        self.assertEqual((first["error"]["name"], first["output"], made), ("SuspendedError", "a\n", ["draft"]))
        repl = self.repl(snapshot=first["suspended"], **options)
        second = repl.resume()
        self.assertEqual((second["value"], second["output"], made), (3, "b\n", ["draft", b"ann"]))
        self.assertNotIn("suspended", second)
        with self.assertRaisesRegex(sptc.SptcError, "no suspended cell"):
            repl.resume()


class AsyncSuspensionTest(unittest.IsolatedAsyncioTestCase):
    async def test_cancelling_a_resumed_cell_aborts_its_call(self):
        # In debug mode, asyncio complains of any step that a busy machine makes slow.
        asyncio.get_running_loop().set_debug(False)
        answers, started, cancelled = ["suspend", True], asyncio.Event(), asyncio.Event()

        async def send() -> None:
            started.set()
            try:
                await asyncio.sleep(PATIENCE)
            except asyncio.CancelledError:
                cancelled.set()
                raise

        repl = await sptc.aio.create_repl(language="javascript", tools=[send], authorize=lambda _: answers.pop(0))
        self.addAsyncCleanup(repl.dispose)
        self.assertIsInstance((await repl.run("await send()"))["suspended"], bytes)
        resuming = asyncio.create_task(repl.resume())
        await asyncio.wait_for(started.wait(), PATIENCE)
        resuming.cancel()
        await asyncio.wait_for(cancelled.wait(), PATIENCE)
        self.assertEqual((await repl.run("1"))["value"], 1)
