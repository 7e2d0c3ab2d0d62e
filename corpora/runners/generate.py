"""Runs the real test runners on the toy projects, and saves each log beside its truth.

    python3 -m corpora.runners.generate [CASE_PREFIX...]

The tools must be on PATH, and NODE_PATH must name the node_modules that holds the JavaScript ones:

    apt-get install golang-go ruby-rspec ruby-minitest-reporters ruby-test-unit phpunit cmake g++ libgtest-dev \\
        automake jq maven libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java junit4
    npm install jest@29 jest-junit vitest@3 mocha@10 tape qunit@2
    npm install --legacy-peer-deps karma@6 karma-mocha karma-mocha-reporter karma-jsdom-launcher jsdom@22
    micromamba install -c conda-forge gradle
    pip install pytest pytest-json-report pytest-json-ctrf pytest-rerunfailures
    apt-get install ant ant-optional cucumber doctest-dev redis-server micropython
    cargo install cargo-nextest
    pip install nose2 twisted stestr
    apt-get install elixir perl

Newer releases are called `node-24`, `jest-30`, `vitest-4`, `mocha-12`, `phpunit-11`, `phpunit-13` and, for
Elixir 1.19, `mix-19`. CURRENT names the node_modules of the JavaScript ones, with jest-junit and
jest-ctrf-json-reporter. SUREFIRE_3 names a Maven repository that holds Surefire 3.5.6, which needs Maven 3.9.
REDIS_SOURCE and MICROPYTHON_SOURCE name source trees, for their test drivers.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from corpora.runners.cases import CASES, Case

HERE = Path(__file__).resolve().parent


def run(command: str, folder: Path) -> str:
    environment = os.environ | {"NO_COLOR": "1", "LC_ALL": "C.UTF-8", "PYTHONPATH": ".", "CARGO_TARGET_DIR": "target"}
    environment.pop("RUST_BACKTRACE", None)
    shell = ["bash", "-c", command]
    done = subprocess.run(shell, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.stdout.decode()


def without_this_machine(log: str, scratch: Path) -> str:
    log = re.sub(r"(?s)<properties>.*?</properties>", "<properties/>", log)
    log = re.sub(r'("os(?:Release|Version)": ?)"[^"]*"', r'\1""', log)
    log = re.sub(r'hostname="[^"]*"', 'hostname="ci"', log)
    log = re.sub(r"(?:\.\./)+[^\s()]*?/node_modules", "node_modules", log)
    log = re.sub(r"/[\w./-]*/(?=site-packages/|share/php/|bin/phpunit|src/(?:runtime|testing)/)", "/opt/", log)
    places = {os.environ[name]: "/srv/shop/node_modules" for name in ("NODE_PATH", "CURRENT")}
    places |= {str(scratch): "/srv", sys.base_prefix: "/opt/python"}
    for place, stand_in in (places | {str(Path.home()): "/home/ci"}).items():
        log = log.replace(place, stand_in)
    return log


def generate(case: Case, scratch: Path) -> None:
    folder = scratch / "shop"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / "projects" / case.project, folder)
    if case.project.startswith("java") and not (scratch / "maven").exists():
        run("cp -rL /usr/share/maven-repo maven; cp -r maven maven-3; cp -rL $SUREFIRE_3/. maven-3", scratch)
    log = run(case.command, folder)
    run(case.report, folder)
    (HERE / f"{case.name}.log").write_text(without_this_machine(log, scratch))
    seen: Counter[str] = Counter()
    with (HERE / f"{case.name}.truth.jsonl").open("w") as truth:
        for test_id, status in case.truth(folder):
            test_id = test_id.replace(str(scratch), "/srv")
            seen[test_id] += 1
            row = {"test_id": test_id if seen[test_id] == 1 else f"{test_id} (#{seen[test_id]})", "status": status}
            print(json.dumps(row, ensure_ascii=False), file=truth)
    print(f"{case.name}: {seen.total()} tests", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for wanted in CASES:
            if wanted.name.startswith(tuple(sys.argv[1:]) or ""):
                generate(wanted, Path(temporary))
