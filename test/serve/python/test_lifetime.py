"""Servers that die, hosts that die, and what is left running."""

import asyncio
import gc
import os
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import PATIENCE, Gate, ReplTest

import sptc


class LifetimeTest(ReplTest):
    def test_a_killed_server_ends_every_wait_and_is_replaced(self):
        gate = Gate()
        repl = self.javascript(tools={"hang": gate})
        with ThreadPoolExecutor() as pool:
            waits = [pool.submit(repl.run, "await hang()")]
            self.happens(gate.started)
            waits.append(pool.submit(repl.get, "n"))
            repl.server._channel.process.kill()
            for wait in waits:
                self.assertRaisesRegex(sptc.SptcError, "has exited", wait.result, PATIENCE)
        self.happens(gate.cancelled)
        self.assertEqual(self.value(self.javascript(), "6 * 7"), 42)

    def test_a_program_that_is_no_server_is_reported(self):
        for script, cause in [("exit(3)", "status 3"), ("print('hello', flush=True); input()", "could not be read")]:
            with sptc.Host([sys.executable, "-c", script]) as host:
                self.assertRaisesRegex(sptc.SptcError, cause, sptc.create_repl, host=host)
        self.assertRaisesRegex(sptc.SptcError, "could not be started", sptc.Host, [os.devnull])

    def test_closing_a_host_leaves_no_thread_or_process(self):
        async def answer():
            return 42

        before = set(threading.enumerate())
        with sptc.Host() as host:
            self.assertEqual(self.value(self.javascript(host=host, tools=[answer]), "await answer()"), 42)
        self.assertEqual(host._channel.process.returncode, 0)
        for thread in set(threading.enumerate()) - before:
            thread.join(PATIENCE)
            self.assertFalse(thread.is_alive(), thread.name)

    def test_an_async_tool_cannot_end_the_loop_that_repls_share(self):
        async def leave():
            sys.exit(3)

        async def leave_in_a_task():
            await asyncio.gather(leave())

        async def stop():
            asyncio.get_running_loop().stop()
            await asyncio.sleep(0)
            return 42

        repl = self.javascript(tools=[leave_in_a_task, stop])
        self.assertIn("SystemExit: 3", repl.run("await leave_in_a_task()")["text"])
        self.assertEqual(self.value(repl, "await stop() + await stop()"), 84)

    def test_a_repl_that_is_dropped_is_disposed(self):
        repl = sptc.create_repl(language="javascript")
        channel, repl_id = repl.server._channel, repl.id
        del repl
        gc.collect()
        self.assertRaisesRegex(sptc.SptcError, "no REPL", channel.request("repl/get", repl=repl_id, name="n").result)


@unittest.skipUnless(os.name == "posix", "needs signals and fork")
class ProgramTest(unittest.TestCase):
    def run_program(self, *lines):
        """The server and its sandboxes inherit the program's standard error, so this returns once all have gone."""
        source = "\n".join(["import os, signal, sptc, time", *lines])
        command = [sys.executable, "-W", "error", "-W", "ignore::DeprecationWarning", "-c", source]
        done = subprocess.run(
            command, check=False, capture_output=True, text=True, timeout=PATIENCE, start_new_session=True
        )
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_nothing_outlives_a_program_that_never_disposes(self):
        self.assertEqual(self.run_program("print(sptc.create_repl(language='javascript').run('1')['text'])"), "1\n")

    def test_nothing_outlives_a_program_that_is_killed(self):
        self.run_program(
            "die = lambda: os.kill(os.getpid(), signal.SIGKILL)",
            "sptc.create_repl(language='javascript', tools={'die': die}).run('await die()')",
        )

    def test_ctrl_c_aborts_the_cell_and_keeps_the_state(self):
        printed = self.run_program(
            "signal.signal(signal.SIGINT, signal.default_int_handler)",
            "interrupt = lambda: (os.killpg(0, signal.SIGINT), sptc.current_call().cancelled.wait())",
            "repl = sptc.create_repl(language='javascript', tools={'interrupt': interrupt})",
            "try: repl.run('let n = 1; await interrupt(); n = 2')",
            "except KeyboardInterrupt: print(repl.get('n'))",
        )
        self.assertEqual(printed, "1\n")

    def test_a_fork_gets_a_server_of_its_own(self):
        printed = self.run_program(
            "repl = sptc.create_repl(language='javascript', variables={'n': 1})",
            "if os.fork() == 0:",
            "    try: repl.get('n')",
            "    except sptc.SptcError as error: print('forked' in str(error))",
            "    print(sptc.create_repl(language='javascript').run('2')['text'])",
            "else:",
            "    os.wait()",
            "    print(repl.get('n'))",
        )
        self.assertEqual(printed, "True\n2\n1\n")
