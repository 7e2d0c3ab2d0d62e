import os
import signal
import time
import unittest


class TillTests(unittest.TestCase):
    def test_adds(self):
        pass

    def test_breaks(self):
        self.fail("no change")

    def test_dies(self):
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGKILL)

    def test_unreached(self):
        pass
