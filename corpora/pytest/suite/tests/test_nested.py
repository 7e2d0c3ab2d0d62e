INNER = """
def test_crashes():
    raise KeyError("inner")

def test_inner():
    pass
"""
CRASH = """
def pytest_sessionfinish():
    raise SystemExit
"""


def test_quiet(testdir):
    testdir.makepyfile(INNER)
    testdir.runpytest("-q", "-rfp")
    raise OSError("after a quiet session")


def test_verbose(testdir):
    testdir.makepyfile(INNER)
    testdir.runpytest("-v", "-rfp")


def test_crashes(testdir):
    testdir.makepyfile(INNER)
    testdir.makeconftest(CRASH)
    testdir.runpytest_subprocess("-v")
    raise ValueError("after a session that never closed")


def test_twice(testdir):
    testdir.makepyfile(INNER)
    testdir.runpytest("-rfp")
    testdir.runpytest("--collect-only")
