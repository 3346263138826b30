"""The tests in this folder are run by package.test.ts and adapters.test.ts, which say where the server is."""

import threading
import unittest

import sptc

#: How long to wait for something that must happen. No test depends on how soon it does.
PATIENCE = 30


class Gate:
    """A tool that waits until its call is cancelled."""

    def __init__(self):
        self.started = threading.Event()
        self.cancelled = threading.Event()

    def __call__(self):
        self.started.set()
        if sptc.current_call().cancelled.wait(PATIENCE):
            self.cancelled.set()


class ReplTest(unittest.TestCase):
    def repl(self, **options):
        repl = sptc.create_repl(**options)
        self.addCleanup(repl.dispose)
        return repl

    def javascript(self, **options):
        """For what does not depend on the language, since these start sooner."""
        return self.repl(language="javascript", **options)

    def value(self, repl, source):
        result = repl.run(source)
        self.assertNotIn("error", result, result["text"])
        return result["value"]

    def happens(self, event):
        self.assertTrue(event.wait(PATIENCE))
