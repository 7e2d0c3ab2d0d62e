"""Statements for generated tests to run. Each works in Python 2.7 and 3."""

HEADER = """\
# -*- coding: utf-8 -*-
import json, logging, os, signal, subprocess, sys, traceback, warnings


class CartError(Exception):
    pass


def say(text, stream=sys.stdout):
    stream.write(text)
    stream.flush()
"""

ERRORS = [
    "{}['tax']",
    "json.loads('{')",
    "raise CartError('two\\nlines: here')",
    "raise CartError()",
    "raise RuntimeError('price - tax ... ok')",
    "raise ValueError('got\\nTypeError: not this one')",
    "try:\n    1 // 0\nexcept ZeroDivisionError:\n    raise LookupError('no such rate')",
]

# What code prints by chance.
NOISE = [
    "say('warming up\\n')",
    "print('held in a buffer')",
    "say('no newline')",
    "say('no newline', sys.stderr)",
    "say('\\n\\n')",
    "say('the till is ok\\n')",
    "say('syncing ... done\\n', sys.stderr)",
    "say('syncing ... ok\\n')",
    "say('ERROR: card declined\\n', sys.stderr)",
    "say('grade F\\n')",
    "say('testing the till\\n')",
    "say('test_prices.csv is loaded\\n')",
    "say('see total (shop.Cart) for more\\n')",
    "say('=' * 70 + '\\n')",
    "say('-' * 70 + '\\n')",
    "say('\\r 50%|#####     |\\r100%|##########|\\n', sys.stderr)",
    "say('\\x1b[32mgreen\\x1b[0m\\n')",
    "warnings.warn('tax rates are stale')",
    "logging.error('till 3 is offline')",
    "subprocess.call(['/bin/echo', 'from a child'])",
    "try:\n    [][1]\nexcept IndexError:\n    traceback.print_exc()",
]

DEATH = "os.kill(os.getpid(), signal.SIGKILL)"
