"""Generates the demo evaluation: tasks.jsonl and logs/, by running real tests on the toy projects in repos/.

    pip install pytest==8.3.4 django==4.2.16 sympy==1.13.3 swebench==5.0.2
    python corpora/demo/generate.py

It does what the Docker harness does, without the containers. The lists and each report.json come from swebench.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

from swebench.harness.grading import get_eval_report, get_logs_eval

HERE = Path(__file__).resolve().parent
Edit = tuple[str, str]
"""Text to find in a file, and what to put in its place."""


@dataclass(frozen=True)
class Project:
    name: str
    source: str
    command: str
    log_parser: str


@dataclass(frozen=True)
class Task:
    project: Project
    number: int
    problem: str
    test_file: str
    new_tests: Edit
    gold: Edit
    a: Edit
    b: Edit
    stale: bool = False
    """Whether model-a wrote its patch against a line that is not in the file."""

    @property
    def instance_id(self) -> str:
        return f"demo__{self.project.name}-{self.number}"


def before(anchor: str, text: str) -> Edit:
    return anchor, text + anchor


CART = Project("cart", "cart.py", "python -m pytest -rA -p no:cacheprovider {path}", "parse_log_pytest")
LIBRARY = Project("library", "library/loans.py", "python manage.py test --verbosity 2 {module}", "parse_log_django")
GEOMETRY = Project("geometry", "geometry/shapes.py", "bin/test -C --verbose {path}", "parse_log_sympy")

FINE = "return max(days_late, 0) * 20"
DISTANCE = "(a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2"
TASKS = [
    Task(
        CART,
        1,
        "An unknown coupon raises KeyError. It should save nothing.",
        "tests/test_prices.py",
        before("@pytest.mark.skip", 'def test_unknown_coupon():\n    assert cart.discount(2000, "TYPO") == 0\n\n\n'),
        gold=("COUPONS[coupon]", "COUPONS.get(coupon, 0)"),
        a=before("    return cents * COUPONS", "    if coupon not in COUPONS:\n        return 0\n"),
        b=("COUPONS[coupon]", "COUPONS.get(coupon, 0)"),
    ),
    # test_receipt_lists_items depends on the order of a set, which changes from one process to the next.
    Task(
        CART,
        2,
        "An order of exactly $50 should ship free.",
        "tests/test_checkout.py",
        before("def test_receipt", "def test_fifty_dollars_ship_free():\n    assert cart.shipping(5000) == 0\n\n\n"),
        gold=("cents > 5000", "cents >= 5000"),
        a=("cents > 5000", "cents / 100 > 50"),
        b=("cents > 5000", "cents > 4999"),
    ),
    # model-a breaks a test that passed. model-b is right, but prints, so swebench misses the `ok` after it.
    Task(
        LIBRARY,
        1,
        "A fine should never be more than $10.",
        "tests/test_loans.py",
        before(
            "    def test_shelf_mark",
            "    def test_fine_is_capped(self):\n        self.assertEqual(loans.fine(365), 1000)\n\n",
        ),
        gold=(FINE, "return min(max(days_late, 0) * 20, 1000)"),
        a=(FINE, "return min(days_late * 20, 1000)"),
        b=(
            FINE,
            'if days_late > 50:\n        print("fine capped", end="", flush=True)\n        return 1000\n    ' + FINE,
        ),
    ),
    # model-a imports a package that is not installed.
    Task(
        LIBRARY,
        2,
        "Titles in Cyrillic get an empty shelf mark.",
        "tests/test_loans.py",
        before(
            "    def test_shelf_mark",
            '    def test_cyrillic_title(self):\n        self.assertEqual(loans.shelf_mark("Идиот"), "идиот")\n\n',
        ),
        gold=("slugify(title)", "slugify(title, allow_unicode=True)"),
        a=("from django.utils.text import slugify", "from slugify import slugify"),
        b=("slugify(title)", '"-".join(title.lower().split())'),
    ),
    Task(
        GEOMETRY,
        1,
        "The area of a triangle with whole sides is a float. It should be exact.",
        "geometry/tests/test_shapes.py",
        before("def test_distance():", "def test_area_is_exact():\n    assert str(triangle_area(3, 1)) == '3/2'\n\n\n"),
        gold=("    return base * height / 2", "    from sympy import S\n\n    return S.Half * base * height"),
        a=("base * height / 2", "base * height // 2"),
        b=("    return base * height / 2", "    from sympy import sympify\n\n    return sympify(base) * height / 2"),
        stale=True,
    ),
    Task(
        GEOMETRY,
        2,
        "distance ignores the third coordinate.",
        "geometry/tests/test_shapes.py",
        before("@XFAIL", "def test_distance_in_space():\n    assert distance((0, 0, 0), (1, 2, 2)) == 3\n\n\n"),
        gold=(DISTANCE, "sum((p - q) ** 2 for p, q in zip(a, b))"),
        a=(DISTANCE, "sum((a[i] - b[i]) ** 2 for i in range(len(a)))"),
        b=(DISTANCE, DISTANCE + " + (a[2] - b[2]) ** 2"),
    ),
]

# Each run has its own hash seed, as separate processes do. They are fixed so that the demo stays the same.
RUNS = [
    ("baseline", "none", 1),
    ("gold-1", "gold", 5),
    ("gold-2", "gold", 3),
    ("gold-3", "gold", 8),
    ("gold-4", "gold", 10),
    ("candidate-a", "model-a", 11),
    ("candidate-b", "model-b", 12),
]

EVAL_SCRIPT = """set -uxo pipefail
cd {root}
git apply -v - <<'EOF'
{test_patch}EOF
: '>>>>> Start Test Output'
{command}
SWEBENCH_TEST_EXIT_CODE=$?
: '>>>>> End Test Output'
echo ">>>>> Test Exit Code: $SWEBENCH_TEST_EXIT_CODE"
"""


def run(root: Path, *command: str, stdin: str = "", seed: int = 0) -> subprocess.CompletedProcess[str]:
    env = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
        "PYTHONHASHSEED": str(seed),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "LANG": "C.UTF-8",
    }
    return subprocess.run(
        command,
        cwd=root,
        env=env,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def check_out(project: Project, scratch: Path) -> Path:
    root = scratch / "testbed"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(HERE / "repos" / project.name, root)
    run(root, "git", "init").check_returncode()
    run(root, "git", "add", ".").check_returncode()
    return root


def diff(project: Project, path: str, edit: Edit, scratch: Path) -> str:
    root = check_out(project, scratch)
    text = (root / path).read_text()
    if edit[0] not in text:
        sys.exit(f"{project.name}/{path} no longer holds {edit[0]!r}")
    (root / path).write_text(text.replace(*edit, 1))
    return run(root, "git", "diff").stdout


def patch_of(task: Task, model: str, scratch: Path) -> str:
    edit = {"gold": task.gold, "model-a": task.a, "model-b": task.b}.get(model)
    patch = diff(task.project, task.project.source, edit, scratch) if edit else ""
    return patch.replace("base", "width") if task.stale and model == "model-a" else patch


def without_local_paths(text: str, root: Path) -> str:
    paths = sysconfig.get_paths()
    library = f"/opt/python/lib/python{sysconfig.get_python_version()}"
    for local, usual in [
        (str(root), "/testbed"),
        (paths["purelib"], f"{library}/site-packages"),
        (paths["stdlib"], library),
        (sys.prefix, "/opt/python"),
    ]:
        text = text.replace(local, usual)
    return text


def evaluate(task: Task, patch: str, test_patch: str, seed: int, folder: Path, scratch: Path) -> None:
    root = check_out(task.project, scratch)
    folder.mkdir(parents=True)
    (folder / "patch.diff").write_text(patch)
    if patch and (applied := run(root, "git", "apply", "--verbose", stdin=patch)).returncode:
        stamp = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S},000 - INFO - "
        lines = ["Failed to apply patch to container: git apply --verbose", ">>>>> Patch Apply Failed:"]
        (folder / "run_instance.log").write_text("".join(f"{stamp}{line}\n" for line in lines) + applied.stdout)
        return
    module = task.test_file.removesuffix(".py").replace("/", ".")
    command = task.project.command.format(path=task.test_file, module=module)
    script = EVAL_SCRIPT.format(root=root, test_patch=test_patch, command=command)
    output = run(root, "bash", "-c", script, seed=seed).stdout
    (folder / "test_output.txt").write_text(without_local_paths(output, root))


def derive_lists(task: Task, baseline: Path, gold: Path) -> dict[str, list[str]]:
    """The two lists, spelled as swebench's parser spells them."""
    spec = SimpleNamespace(instance_id=task.instance_id, log_parser=task.project.log_parser)
    old, new = (get_logs_eval(spec, str(folder / "test_output.txt"))[0] for folder in (baseline, gold))
    passing = [name for name, status in new.items() if status == "PASSED"]
    return {
        "FAIL_TO_PASS": [name for name in passing if old.get(name) != "PASSED"],
        "PASS_TO_PASS": [name for name in passing if old.get(name) == "PASSED"],
    }


def generate(task: Task, scratch: Path) -> dict[str, object]:
    test_patch = diff(task.project, task.test_file, task.new_tests, scratch)
    folders = [HERE / "logs" / name / model / task.instance_id for name, model, _ in RUNS]
    for folder, (_, model, seed) in zip(folders, RUNS, strict=True):
        evaluate(task, patch_of(task, model, scratch), test_patch, seed, folder, scratch)
    row: dict[str, object] = {
        "instance_id": task.instance_id,
        "repo": f"demo/{task.project.name}",
        "version": "1.0",
        "problem_statement": task.problem,
        "log_parser": task.project.log_parser,
        "eval_type": "pass_and_fail",
        "patch": patch_of(task, "gold", scratch),
        "test_patch": test_patch,
        **derive_lists(task, folders[0], folders[1]),
    }
    for log in (folder / "test_output.txt" for folder in folders):
        if log.exists():
            prediction = {"instance_id": task.instance_id, "model_patch": (log.parent / "patch.diff").read_text()}
            report = get_eval_report(SimpleNamespace(**row), prediction, str(log), True)
            (log.parent / "report.json").write_text(json.dumps(report, indent=4) + "\n")
    return row


def main() -> None:
    shutil.rmtree(HERE / "logs", ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        rows = [generate(task, Path(scratch).resolve()) for task in TASKS]
    (HERE / "tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    flaky = "PASSED tests/test_checkout.py::test_receipt_lists_items"
    reruns = {flaky in log.read_text() for log in HERE.glob("logs/gold-*/gold/demo__cart-2/test_output.txt")}
    if reruns != {True, False} or flaky.split()[1] not in str(rows[1]["PASS_TO_PASS"]):
        sys.exit("with this Python, the hash seeds in RUNS do not show the flaky test; choose others")


if __name__ == "__main__":
    main()
