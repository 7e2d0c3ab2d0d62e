"""The commands `testsift` and `testsift-verify`."""

import signal
import sys
from collections.abc import Callable

from testsift import _native


def main() -> None:
    _run(_native.run, "testsift")


def verify() -> None:
    _run(_native.verify, "testsift-verify")


def _run(program: Callable[[list[str]], int], name: str) -> None:
    # Python's own handler would hold Ctrl-C back until the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(program([name, *sys.argv[1:]]))


if __name__ == "__main__":
    main()
