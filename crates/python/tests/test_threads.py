"""Other threads run meanwhile, and Ctrl-C stops long work."""

import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import demo
import pytest

import testsift

ENDLESS = "SELECT sum(value % 7) FROM range(1000000000000000)"
TEXT = demo.log("gold-1", "demo__cart-1").read_text()


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def engine_threads(pid="self"):
    try:
        return {path for path in Path(f"/proc/{pid}/task").glob("*/comm") if path.read_text().startswith("tokio")}
    except OSError:
        # A thread ended while they were being listed.
        return engine_threads(pid)


@pytest.mark.parametrize(
    "call",
    [
        lambda: testsift.parse(TEXT),
        lambda: testsift.grade(TEXT, demo.TASKS["demo__cart-1"]),
        lambda: testsift.swebench.parse_log_pytest(TEXT, None),
    ],
    ids=["parse", "grade", "drop-in"],
)
def test_the_gil_is_released(call):
    call()
    go, ran, interval = threading.Event(), [], sys.getswitchinterval()
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    # Python now never takes the GIL from a thread, so the other runs only if the call gives it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(call() and ran for _ in range(100_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_ctrl_c_stops_a_query_and_its_threads(store):
    # Polars has such threads too.
    others = engine_threads()

    def engine_runs():
        return engine_threads() - others

    threading.Thread(target=lambda: (wait_until(engine_runs), signal.raise_signal(signal.SIGINT))).start()

    with pytest.raises(KeyboardInterrupt):
        store.sql(ENDLESS)

    wait_until(lambda: not engine_runs())
    assert len(store.sql("SELECT * FROM attempts")) == demo.ATTEMPTS


def test_ctrl_c_keeps_what_an_ingest_has_read_and_the_same_call_goes_on(s3, tmp_path):
    handled = threading.Event()

    def handler(*_):
        handled.set()
        raise KeyboardInterrupt

    def answer(request):
        if not handled.is_set() and sum(path.endswith("test_output.txt") for _, path, _ in s3.requests) == 10:
            signal.raise_signal(signal.SIGINT)
            handled.wait(120)
        return request.forward()

    s3.answer = answer
    signal.signal(signal.SIGINT, handler)
    with pytest.raises(KeyboardInterrupt):
        testsift.ingest("s3://private/demo/logs", store=tmp_path, jobs=1)

    kept = len(testsift.open(tmp_path).sql("SELECT * FROM attempts"))
    assert 9 <= kept < demo.ATTEMPTS
    resumed = testsift.ingest("s3://private/demo/logs", store=tmp_path)
    assert (resumed.unchanged, resumed.added) == (kept, demo.ATTEMPTS - kept)


def test_ctrl_c_stops_the_command(store):
    with subprocess.Popen([demo.COMMAND, "sql", ENDLESS, "--store", store.location]) as process:
        try:
            wait_until(lambda: engine_threads(process.pid))
            process.send_signal(signal.SIGINT)
            assert process.wait(120) in (-signal.SIGINT, 130)
        finally:
            process.kill()
