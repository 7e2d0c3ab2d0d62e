import ctypes
import os
import signal


def test_before():
    pass


def test_dies():
    if os.environ["DEATH"] == "interrupt":
        raise KeyboardInterrupt
    if os.environ["DEATH"] == "segfault":
        ctypes.string_at(0)
    os.kill(os.getpid(), signal.SIGKILL)


def test_after():
    pass
