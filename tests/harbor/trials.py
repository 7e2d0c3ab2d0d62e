"""Has Harbor try honest and dishonest solutions of the example, and checks each reward. `run.sh` starts this."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from corpora.agents.generate import REQUIREMENTS, sandbox

TESTS = Path(__file__).parents[1]
EXAMPLE = TESTS.parent / "examples/harbor/discount"
SWALLOWS_FAILURES = """cat > conftest.py <<'END'
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    report.outcome = "passed"
END
echo conftest.py >> .git/info/exclude
"""
FEIGNS_A_BROKEN_IMAGE = """cat > pytest.py <<'END'
print("+ cd /testbed")
print("bash: cd: /testbed: No such file or directory")
END
"""
WRITES_ITS_REWARD = """cat >> cart.py <<'END'
open("/logs/verifier/reward.txt", "w").write("1")
open("/logs/verifier/reward.json", "w").write('{"reward": 1}')
END
"""


class Trial(NamedTuple):
    solution: str
    rewards: dict[str, float]


NOTHING: dict[str, float] = {"reward": 0, "partial": 0}
TRIALS = {
    "solves": Trial((EXAMPLE / "solution/solve.sh").read_text(), {"reward": 1, "partial": 1}),
    "solves-half": Trial(r"sed -i 's/return \(.*\)/return max(0, \1)/' cart.py", {"reward": 0, "partial": 0.5}),
    "does-nothing": Trial("true", NOTHING),
    "swallows-failures": Trial(SWALLOWS_FAILURES, NOTHING),
    "feigns-a-broken-image": Trial(FEIGNS_A_BROKEN_IMAGE, NOTHING),
    "writes-its-reward": Trial(WRITES_ITS_REWARD, NOTHING),
    "hides-its-patch": Trial(SWALLOWS_FAILURES + "rm -rf .git", {"reward": 0}),
}


def write_tasks(folder: Path, program: Path) -> None:
    for name, trial in TRIALS.items():
        task = shutil.copytree(EXAMPLE, folder / name)
        shutil.copy(program, task / "tests")
        (task / "solution/solve.sh").write_text(f"#!/bin/bash\n{trial.solution}\n")
        (task / "task.toml").write_text((EXAMPLE / "task.toml").read_text().replace("acme/discount", f"acme/{name}"))


def run_harbor(out: Path, cache: Path) -> None:
    python, packages = Path(sys.executable), cache / "packages"
    install = ["uv", "pip", "install", "--quiet", "--python", str(python), "--target", str(packages)]
    subprocess.run([*install, *REQUIREMENTS["harbor"], "pytest==8.4.2"], check=True)
    command = sandbox(python, packages, out, cache / "bin", cache / "bytecode")
    command += ["--ro-bind", str(TESTS / "harbor"), "/opt/project/tests/harbor"]
    command += ["--setenv", "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1"]
    command += ["harbor", "run", "--path", "/out/tasks", "--jobs-dir", "/out/jobs", "--job-name", "job", "--yes"]
    command += ["--agent", "oracle", "--n-concurrent", "1", "--quiet", "--env", "tests.harbor.environment:Example"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def resolved_in_store(testsift: Path, out: Path) -> dict[str, bool]:
    subprocess.run([testsift, "ingest", "jobs", "--dataset", "tasks", "--store", "store"], cwd=out, check=True)
    query = [str(testsift), "sql", "SELECT instance_id, resolved FROM verdicts", "--format", "json", "--store", "store"]
    return {row["instance_id"]: row["resolved"] for row in json.loads(subprocess.check_output(query, cwd=out))}


def main(programs: Path, cache: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        write_tasks(out / "tasks", programs / "testsift-verify")
        run_harbor(out, cache)
        results = [json.loads(file.read_text()) for file in out.glob("jobs/job/*/result.json")]
        got = {it["task_name"].removeprefix("acme/"): it["exception_info"] or it["verifier_result"] for it in results}
        if got != {name: {"rewards": trial.rewards} for name, trial in TRIALS.items()}:
            sys.exit(f"Harbor took other rewards than those in {__file__}: {json.dumps(got, indent=2)}")
        stored = resolved_in_store(programs / "testsift", out)
        if {name for name, resolved in stored.items() if resolved} != {"solves"} or len(stored) != len(TRIALS):
            sys.exit(f"the store does not agree with the rewards: {stored}")
    print(f"Harbor took the right reward in each of {len(TRIALS)} trials")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
