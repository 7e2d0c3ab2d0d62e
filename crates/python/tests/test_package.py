"""The wheel, as it is installed."""

import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path

import demo

import testsift


def test_one_typed_abi3_wheel_with_no_dependencies_is_under_test():
    wheel = importlib.metadata.distribution("testsift")

    assert Path(testsift.__file__).is_relative_to(sys.prefix)
    assert "Tag: cp310-abi3-" in wheel.read_text("WHEEL")
    assert {"py.typed", "_native.pyi", "LICENSE-MIT", "LICENSE-APACHE"} <= {file.name for file in wheel.files}
    assert all("extra ==" in requirement for requirement in wheel.requires)


def test_the_stub_describes_the_native_module(tmp_path):
    check = subprocess.run([sys.executable, "-m", "mypy.stubtest", "testsift._native"], cwd=tmp_path)

    assert check.returncode == 0


def test_the_command_has_the_packages_version():
    module = subprocess.run([sys.executable, "-m", "testsift", "--version"], capture_output=True, text=True)

    assert demo.command("--version").stdout == module.stdout == f"testsift {testsift.__version__}\n"


def test_the_command_keeps_its_exit_codes_and_reads_standard_input():
    log = demo.log("gold-1", "demo__cart-1")

    assert demo.command("no-such-command").returncode == 2
    assert demo.command("parse", log, "gone.log").returncode == 3
    piped = demo.command("parse", "-", input=log.read_text())
    assert (piped.returncode, piped.stdout) == (0, demo.command("parse", log).stdout)


def test_a_file_name_need_not_be_utf_8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.log")
    path.write_bytes(demo.log("gold-1", "demo__cart-1").read_bytes())

    assert demo.command("parse", path).returncode == 0
    assert testsift.parse(path).framework == "pytest"


def test_the_manuals_examples_run(tmp_path):
    (tmp_path / "corpora").symlink_to(demo.ROOT / "corpora")
    examples = re.findall(r"```python\n(.*?)```", (demo.ROOT / "docs/python.md").read_text(), re.DOTALL)

    ran = subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=tmp_path, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr
    promised = re.findall(r"print\(.*\)  # (.*)", "\n".join(examples))
    assert promised and ran.stdout.splitlines() == promised
