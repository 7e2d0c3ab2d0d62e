"""Times each page of `testsift view` on a store, and prints the table of docs/performance.md.

    python benches/viewer.py TESTSIFT STORE

scale.py leaves a store of 200,000 attempts in FOLDER/stores/200k. It needs Linux.
"""

import argparse
import json
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

SAMPLES = """SELECT attempt_id, run, instance_id, cause FROM verdicts WHERE cause = 'f2p_failed' AND phase = 'candidate'
    ORDER BY attempt_id LIMIT 20"""


def pages(sample: dict[str, str], other: dict[str, str]) -> Iterator[tuple[str, str]]:
    """An address of each kind. The attempt's tests and log come after it, as a reader's would."""
    attempt, run = f"/attempt/{sample['attempt_id']}", sample["run"]
    yield "Scores", "/"
    yield "Attempts, filtered and sorted", "/attempts?show=unresolved&sort=-failure"
    yield "Attempts, searched", "/attempts?" + urlencode({"q": f"assert {sample['instance_id'][:6]}"})
    yield "Tasks", "/tasks?sort=rate"
    yield "Clusters", "/clusters"
    yield "Flaky tests", "/flaky"
    yield "Audit", "/audit"
    yield "A task", "/task?" + urlencode({"instance": sample["instance_id"]})
    yield "An attempt", attempt
    yield "Its log, searched", f"{attempt}/log?q=error"
    yield "Its patch", f"{attempt}/patch"
    if run != other["run"]:
        yield "Two runs compared", "/compare?" + urlencode({"before": f"{run}/*", "after": f"{other['run']}/*"})
    yield "A query of `attempts`", "/sql?" + urlencode({"q": "SELECT run, count(*) FROM attempts GROUP BY run"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("testsift", help="a release build")
    parser.add_argument("store")
    args = parser.parse_args()
    store, fetch = ["--store", args.store], build_opener(ProxyHandler({}), HTTPCookieProcessor()).open
    samples = json.loads(subprocess.check_output([args.testsift, "sql", SAMPLES, "--format", "json", *store]))

    started = time.perf_counter()
    with subprocess.Popen([args.testsift, "view", "--port", "0", "--no-open", *store], stdout=subprocess.PIPE) as view:
        try:
            printed = next(iter(view.stdout or ())).decode().strip()
            ready = time.perf_counter() - started
            fetch(printed).read()
            address = printed.partition("/?")[0]
            times: dict[str, list[float]] = {}
            for sample, other in zip(samples, samples[1:], strict=False):
                for name, path in pages(sample, other):
                    started = time.perf_counter()
                    fetch(address + path).read()
                    times.setdefault(name, []).append(time.perf_counter() - started)
            kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{view.pid}/status").read_text())[0]
        finally:
            view.terminate()

    print("| Page | Median, ms | Slowest, ms |\n| --- | ---: | ---: |")
    for name, seconds in times.items():
        print(f"| {name} | {sorted(seconds)[len(seconds) // 2] * 1e3:.0f} | {max(seconds) * 1e3:.0f} |")
    print(f"\nIt was ready in {ready:.1f} s, and took at most {int(kilobytes) * 1024 / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
