"""Times testsift beside swebench 5.0.2 on a folder of logs, and prints the tables of docs/performance.md.

Run it on Linux, on an idle machine, with a Python that has swebench==5.0.2:

    python benches/compare.py LOGS... --dataset FILE.parquet [--dataset FILE.jsonl]...
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

from real_logs import END, START, TASKS, load_tasks, logs_in
from swebench.harness.grading import get_eval_report
from swebench.harness.log_parsers import PARSER_REGISTRY

CHECKOUT = Path(__file__).resolve().parent.parent
MB = 1e6
ROUNDS = 3


def fastest(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(ROUNDS))


def compare_parsers(logs: list[tuple[str, bytes]], programs: Path, scratch: Path) -> None:
    """Both sides get the text between the markers. Only ours has to decode it and detect the runner."""
    families = defaultdict(list)
    for instance, log in logs:
        task = TASKS[instance]
        family = {"parse_log_django": "Django", "parse_log_sympy": "sympy"}.get(task.log_parser, "pytest")
        families[family].append((task, log.partition(START)[2].partition(END)[0].decode(errors="replace")))

    print("| Runner | Logs | MB | swebench, MB/s | testsift, MB/s | Ratio | Newline count, MB/s |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for family, sections in sorted(families.items()):
        (folder := scratch / family).mkdir()
        size = sum((folder / str(n)).write_bytes(text.encode()) for n, (_, text) in enumerate(sections)) / MB
        newlines, ours = map(float, subprocess.check_output([programs / "throughput", folder]).split())
        theirs = official_parsing(sections)
        figures = f"{size / theirs:,.0f} | {size / ours:,.0f} | {theirs / ours:.1f} | {size / newlines:,.0f}"
        print(f"| {family} | {len(sections):,} | {size:.1f} | {figures} |")


def official_parsing(sections: list[tuple[SimpleNamespace, str]]) -> float:
    return fastest(lambda: [len(PARSER_REGISTRY[task.log_parser](text, task)) for task, text in sections])


def write_copies(logs: list[tuple[str, bytes]], root: Path, copies: int) -> float:
    """Writes one run per copy, in which no log or patch equals another. Returns their megabytes."""
    size = 0
    for copy in range(copies):
        tried: Counter[str] = Counter()
        for instance, log in logs:
            tried[instance] += 1
            (folder := root / f"run-{copy}" / f"model-{tried[instance]}" / instance).mkdir(parents=True)
            (folder / "patch.diff").write_text(f"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+{copy} {tried[instance]}\n")
            size += (folder / "test_output.txt").write_bytes(b"+ : %d %d\n%s" % (copy, tried[instance], log))
    os.sync()
    return size / MB


def official_report(log: Path) -> None:
    instance = log.parent.name
    get_eval_report(TASKS[instance], {"instance_id": instance, "model_patch": "unused"}, log, True)


def measure(command: list[object], cores: set[int], fresh: Path | None = None) -> tuple[float, float]:
    """The least seconds and the peak megabytes of a command, with the folder `fresh` removed before each run."""
    runs = []
    for _ in range(ROUNDS):
        if fresh:
            shutil.rmtree(fresh, ignore_errors=True)
        # Under `time`, because a child of this process would be charged with its memory.
        timed = ["taskset", "--cpu-list", ",".join(map(str, cores)), "time", "--format=%M", *map(str, command)]
        started = time.perf_counter()
        done = subprocess.run(timed, capture_output=True, text=True)
        # Real folders have a few files that cannot be read, which gives 3.
        if done.returncode not in (0, 3):
            raise SystemExit(done.stderr)
        runs.append((time.perf_counter() - started, int(done.stderr.split()[-1]) * 1024 / MB))
    return min(runs)


def compare_ingest(
    real: list[Path], root: Path, size: float, copies: int, testsift: Path, datasets: list[Path]
) -> None:
    cores, store = os.sched_getaffinity(0), root.with_name("store")
    one_copy = list((root / "run-0").rglob("test_output.txt"))
    with get_context("fork").Pool(len(cores)) as pool:
        official = copies * fastest(lambda: pool.map(official_report, one_copy, chunksize=20))

    def ingest(*logs: Path) -> list[object]:
        return [testsift, "ingest", *logs, "--store", store, *(f"--dataset={path}" for path in datasets)]

    rows = {
        "`ingest`, the folders as they lie": (*measure(ingest(*real), cores, store), 1 / copies),
        "`ingest`, one copy": (*measure(ingest(root / "run-0"), cores, store), 1 / copies),
        "`ingest`, one core": (*measure(ingest(root), {min(cores)}, store), 1),
        "`ingest`": (*measure(ingest(root), cores, store), 1),
        "`ingest` again": (*measure(ingest(root), cores), 1),
    }
    for command in ("grade", "flaky", "failures"):
        rows[f"`{command}`"] = (*measure([testsift, command, "--store", store], cores), 1)

    print(f"\n{len(one_copy) * copies:,} attempts, {size:,.0f} MB, {len(cores)} cores:\n")
    print("| Work | Seconds | Times `get_eval_report` | Peak MB |\n| --- | ---: | ---: | ---: |")
    print(f"| `get_eval_report`, scaled from one copy | {official:.1f} | 1 | |")
    for name, (seconds, memory, share) in rows.items():
        print(f"| {name} | {seconds:.2f} | {official * share / seconds:.1f} | {memory:.0f} |")


def compare_start(log: Path, testsift: Path) -> None:
    def seconds(*command: str | Path) -> float:
        silent = subprocess.DEVNULL
        return fastest(lambda: [subprocess.run(command, stdout=silent, stderr=silent) for _ in range(100)]) / 100

    cat, parse = seconds("cat", log), seconds(testsift, "parse", log)
    print(f"\n`parse` of the median log takes {parse * 1e3:.1f} ms, {parse / cat:.1f} times `cat`.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logs", nargs="+", type=Path, help="folders of test_output.txt or *.eval.log files")
    parser.add_argument("--dataset", action="append", required=True, type=Path)
    parser.add_argument("--copies", type=int, default=10, help="how many times to ingest each log (%(default)s)")
    args = parser.parse_args()
    for dataset in args.dataset:
        load_tasks(dataset)
    logs = list(logs_in(args.logs))
    if not logs:
        parser.error("no log in these folders is of a task in these datasets")

    for package in ("testsift", "testsift-benches"):
        subprocess.run(["cargo", "build", "--quiet", "--release", "--package", package], cwd=CHECKOUT, check=True)
    programs = CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
    with tempfile.TemporaryDirectory() as scratch:
        compare_parsers(logs, programs, Path(scratch))
        root = Path(scratch, "attempts")
        size = write_copies(logs, root, args.copies)
        compare_ingest(args.logs, root, size, args.copies, programs / "testsift", args.dataset)
        by_size = sorted((root / "run-0").rglob("test_output.txt"), key=lambda log: log.stat().st_size)
        compare_start(by_size[len(by_size) // 2], programs / "testsift")


if __name__ == "__main__":
    main()
