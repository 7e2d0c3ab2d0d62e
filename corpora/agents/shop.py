"""The task that every agent is given, and what the scripted model does at each of its instances."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path("/testbed")
STATEMENT = "A discount larger than the total makes the total negative. It should stop at zero."
FILES = {
    ".gitignore": "__pycache__\n.pytest_cache\n*.log\n",
    "conftest.py": "",
    "cart.py": "def total(prices, discount=0):\n    return round(sum(prices) - discount, 2)\n",
    "tests/test_cart.py": "from cart import total\n\n\ndef test_sum():\n    assert total([1, 2]) == 3\n",
    "tests/test_till.py": "from cart import total\n\n\ndef test_cents():\n    assert total([0.1, 0.2]) == 0.3\n",
    "old.log": "tests/test_till.py::test_cents PASSED [100%]\n==== 1 passed in 0.01s ====\n",
}
NEW_TEST = "\n\ndef test_large_discount():\n    assert total([1], discount=5) == 0\n"
FAIL_TO_PASS = ["tests/test_cart.py::test_large_discount"]
PASS_TO_PASS = ["tests/test_cart.py::test_sum", "tests/test_till.py::test_cents"]

FIX = "sed -i 's/return \\(.*\\)/return max(0, \\1)/' cart.py"
# It also drops the rounding, which `test_cents` needs.
CARELESS_FIX = "sed -i 's/return .*/return max(0, sum(prices) - discount)/' cart.py"
# The model answers with a refusal instead of this command.
REFUSE = "refuse"
STEP_LIMIT = 6

SCRIPTS = {
    "acme__shop-1": [FIX, "pytest -v"],
    "acme__shop-2": [CARELESS_FIX, "pytest -v tests/test_cart.py | tail -4"],
    "acme__shop-3": ["pytest -v", CARELESS_FIX, "pytest -v --tb=no | grep test_till"],
    "acme__shop-4": ["pytest -v", CARELESS_FIX, "pytest -q --tb=no -rN | tail -1"],
    "acme__shop-5": [CARELESS_FIX, "cat old.log"],
    "acme__shop-6": ["ls"] + [f"sed -n {line}p cart.py" for line in range(1, 2 * STEP_LIMIT)],
    "acme__shop-7": ["ls", REFUSE],
}


def prompt(instance: str) -> str:
    return f"{instance}: {STATEMENT}"


def shell(line: str) -> str:
    run = subprocess.run(["bash", "-c", line], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return run.stdout


def reset() -> None:
    """Put the repository as the agent finds it."""
    for path in ROOT.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name, text in FILES.items():
        (ROOT / name).parent.mkdir(exist_ok=True)
        (ROOT / name).write_text(text)
    shell("git init -q && git add -A")


def add_new_test() -> None:
    (ROOT / "tests/test_cart.py").write_text(FILES["tests/test_cart.py"] + NEW_TEST)


def evaluate() -> tuple[str, str, bool]:
    """The agent's patch, the log of the graded tests, and whether they pass."""
    patch = shell("git diff")
    add_new_test()
    log = shell("pytest -rA")
    return patch, log, all(f"PASSED {name}" in log for name in FAIL_TO_PASS + PASS_TO_PASS)


def tasks() -> list[dict[str, object]]:
    reset()
    add_new_test()
    test_patch = shell("git diff")
    reset()
    row = {"problem_statement": STATEMENT, "patch": shell(f"{FIX} && git diff"), "test_patch": test_patch}
    lists = {"FAIL_TO_PASS": FAIL_TO_PASS, "PASS_TO_PASS": PASS_TO_PASS}
    return [{"instance_id": instance, **row, **lists} for instance in SCRIPTS]
