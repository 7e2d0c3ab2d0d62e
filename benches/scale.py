"""Measures testsift at the sizes of training runs, and prints the table of docs/performance.md.

    python benches/scale.py TESTSIFT FOLDER --logs LOGS... --dataset FILE... [--only WORK]...

The inputs are made in FOLDER and kept, so that another build can be measured on the same. A million attempts take about
10 GB and four million inodes. It needs Linux, GNU time and pyarrow.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow
import pyarrow.parquet
from real_logs import END, START, load_tasks, logs_in

NAMES = [f"tests/test_widget.py::TestWidget::test_behaviour_number_{number}" for number in range(2000)]
TRANSITIONS = """SELECT run, test_id FROM transitions
    WHERE transition = 'PASS_TO_FAIL' AND status_after IN ('failed', 'error') ORDER BY 1, 2"""
JOIN = """SELECT c.status, r.status AS read, count(*) AS n
    FROM checks c JOIN results r USING (attempt_id, test_id) GROUP BY 1, 2"""


@dataclass
class Cost:
    code: int
    seconds: float
    cpu_seconds: float
    megabytes: float


@dataclass
class Bench:
    testsift: Path
    folder: Path
    logs: list[Path]
    datasets: list[Path]

    def measure(self, store: str, *args: object) -> Cost:
        account = self.folder / "time"
        timed = ["time", "--quiet", f"--output={account}", "--format=%e %U %S %M", self.testsift]
        command = [*map(str, timed), *map(str, args), "--store", str(self.store(store))]
        code = subprocess.run(command, stdout=subprocess.DEVNULL, cwd=self.folder).returncode
        seconds, user, system, kilobytes = map(float, account.read_text().split())
        return Cost(code, seconds, user + system, kilobytes * 1024 / 1e6)

    def show(self, work: str, store: str, *args: object) -> None:
        cost = self.measure(store, *args)
        failed = f" (exit {cost.code})" if cost.code else ""
        print(f"| {work}{failed} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.megabytes:.0f} |", flush=True)

    def store(self, name: str) -> Path:
        return self.folder / "stores" / name

    def fresh(self, name: str) -> str:
        shutil.rmtree(self.store(name), ignore_errors=True)
        return name

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """The input of this name, which is made if an earlier run has not."""
        path, draft = self.folder / name, self.folder / f"draft-{name}"
        if not path.exists():
            shutil.rmtree(draft, ignore_errors=True)
            make(draft)
            draft.rename(path)
        return path


def patch(number: int) -> str:
    return f"--- a/widget.py\n+++ b/widget.py\n@@ -1 +1 @@\n-old\n+new {number}\n"


def write_attempt(folder: Path, status: str, number: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    why = " - ConnectionError: refused" if status == "FAILED" else ""
    results = "".join(f"{status} {name}{why}\n" for name in NAMES)
    (folder / "test_output.txt").write_text(
        f"{START.decode()}\n===== test session starts =====\ncollected {len(NAMES)} items\n\n"
        f"===== short test summary info =====\n{results}"
        f"===== {len(NAMES)} {status.lower()} in 1.00s =====\n{END.decode()}\n"
    )
    (folder / "patch.diff").write_text(patch(number))
    return folder


def task(number: int) -> dict[str, object]:
    """As in SWE-smith, the tasks of a repository list nearly the same names."""
    at = number % len(NAMES)
    kept = NAMES[:at] + NAMES[at + 1 :]
    return {"instance_id": f"acme__widget-{number}", "FAIL_TO_PASS": [NAMES[at]], "PASS_TO_PASS": kept}


def write_parquet(path: Path, tasks: int) -> None:
    schema = pyarrow.Table.from_pylist([task(0)]).schema
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for first in range(0, tasks, 500):
            writer.write_table(pyarrow.Table.from_pylist([task(number) for number in range(first, first + 500)]))


def write_lines(path: Path, tasks: int) -> None:
    with pyarrow.CompressedOutputStream(str(path), "zstd") as out:
        for number in range(tasks):
            out.write(json.dumps(task(number)).encode() + b"\n")


def training_set(bench: Bench) -> None:
    for name, write in (("train.jsonl.zst", write_lines), ("train.parquet", write_parquet)):
        dataset = bench.made(name, lambda path: write(path, 50_000))  # noqa: B023
        bench.show(f"50,000 tasks of 2,000 names, from `{name}`", bench.fresh("train"), "ingest", "--dataset", dataset)
    log = write_attempt(bench.folder / "one/step/policy/acme__widget-31000", "PASSED", 0)
    bench.show("One more log into that store", "train", "ingest", log)
    bench.show("The same log into an empty store", bench.fresh("empty"), "ingest", log)


def loop(bench: Bench) -> None:
    store, costs = bench.fresh("loop"), []
    for step in range(2000):
        log = write_attempt(bench.folder / f"steps/step-{step}/policy/acme__widget-{step}", "PASSED", step)
        costs.append(bench.measure(store, "ingest", log, "--quiet"))
        if step + 1 in (200, 800, 2000):
            files = sum(len(names) for _, _, names in os.walk(bench.store(store)))
            seconds = statistics.mean(cost.seconds for cost in costs[-200:])
            cpu = statistics.mean(cost.cpu_seconds for cost in costs[-200:])
            work = f"A one-log ingest, mean of the 200 up to the {step + 1:,}th; {files} files"
            print(f"| {work} | {seconds:.3f} | {cpu:.3f} | {max(cost.megabytes for cost in costs[-200:]):.0f} |")


def outage(bench: Bench) -> None:
    def write(root: Path) -> None:
        for number in range(100):
            for run, status in enumerate(("PASSED", "FAILED")):
                write_attempt(root / f"gold-{run}/gold/acme__widget-{number}", status, 0)

    bench.measure(bench.fresh("outage"), "ingest", bench.made("outage", write), "--quiet")
    bench.show("`flaky` after 100 tasks of 2,000 tests fail together", "outage", "flaky")
    bench.show("`report` after the same", "outage", "report", "--out", "report.html")
    queries = {
        "2,000 `OR` terms": " OR ".join(f"run = 'run-{number}'" for number in range(2000)),
        "An `IN` list of 20,000": "run IN ({})".format(", ".join(f"'run-{number}'" for number in range(20_000))),
    }
    for work, condition in queries.items():
        (bench.folder / "query.sql").write_text(f"SELECT count(*) FROM verdicts WHERE {condition}")
        bench.show(work, "outage", "sql", "--file", "query.sql")


def copies(bench: Bench, attempts: int) -> list[object]:
    """The arguments that ingest so many attempts: hard links to the real logs, each with a patch of its own.

    The first copy is a baseline, and the second and third are reruns of each other.
    """
    logs = list(logs_in(bench.logs))

    def write_originals(root: Path) -> None:
        root.mkdir()
        for number, (_, log) in enumerate(logs):
            (root / str(number)).write_bytes(log)

    def write_copy(root: Path, copy: int) -> None:
        tried: Counter[str] = Counter()
        for number, (instance, _) in enumerate(logs):
            tried[instance] += 1
            (folder := root / f"model-{tried[instance]}" / instance).mkdir(parents=True)
            (folder / "test_output.txt").hardlink_to(originals / str(number))
            (folder / "patch.diff").write_text(patch(max(copy, 2) * len(logs) + number) if copy else "")

    originals = bench.made("originals", write_originals)
    names = ["baseline", *(f"step-{copy}" for copy in range(1, -(-attempts // len(logs))))]
    runs = [bench.made(name, lambda root: write_copy(root, copy)) for copy, name in enumerate(names)]  # noqa: B023
    return ["ingest", *runs, *(f"--dataset={dataset}" for dataset in bench.datasets)]


def many(bench: Bench) -> None:
    ingest, store = copies(bench, 200_000), bench.fresh("200k")
    bench.show("200,000 attempts: `ingest`", store, *ingest)
    bench.show("`ingest` again, with nothing new", store, *ingest)
    bench.show("`export`", store, "export", "--out", "export")
    bench.show("The guide's query of `transitions`", store, "sql", TRANSITIONS, "--format", "csv")
    bench.show("`checks` joined to `results`", store, "sql", JOIN)


def million(bench: Bench) -> None:
    ingest, store = copies(bench, 1_000_000), bench.fresh("million")
    bench.show("A million attempts: `ingest`", store, *ingest)
    for command in ("grade", "failures", "flaky"):
        bench.show(f"`{command}`", store, command)
    query = ["sql", "SELECT attempt_id FROM verdicts WHERE NOT resolved LIMIT 1", "--format", "jsonl"]
    failed = json.loads(subprocess.check_output([str(bench.testsift), *query, "--store", str(bench.store(store))]))
    bench.show("`explain`", store, "explain", failed["attempt_id"])


def main() -> None:
    works = {work.__name__: work for work in (training_set, loop, outage, many, million)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("testsift", type=Path, help="a release build")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--logs", nargs="+", required=True, type=Path, help="as for compare.py")
    parser.add_argument("--dataset", action="append", required=True, type=Path)
    parser.add_argument("--only", action="append", choices=works)
    args = parser.parse_args()
    for dataset in args.dataset:
        load_tasks(dataset)
    args.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.testsift.resolve(), args.folder.resolve(), args.logs, [path.resolve() for path in args.dataset])
    print("| Work | Seconds | CPU-seconds | Peak MB |\n| --- | ---: | ---: | ---: |")
    for name in args.only or works:
        works[name](bench)


if __name__ == "__main__":
    main()
