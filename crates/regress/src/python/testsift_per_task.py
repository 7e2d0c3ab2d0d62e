"""A folder with a parser for each task, as SWE-bench Pro, SWE-bench-Live and SWE-rebench have them.

`worker.py` imports this. Like it, it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import ast
import inspect
import json
import re
import runpy
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

OWN_FILES = ("{}/parser.py", "{}/tests/parser.py", "{}/workspace/parser.py", "{}.py")
SHARED_FILE = "log_parsers.py"
PRO_FUNCTION, LIVE_FUNCTION = "parse_test_output", "parser"
# A time in a name, which SWE-rebench cuts from both sides: `adds (12ms)`, `adds [1.3 ms]` or `adds in 29 msec`.
TIME = re.compile(r"\s*[\[(]\s*[\d.]+\s*m?s\s*[\])]\s*$|\s+in\s+[\d.]+\s+m?sec\b", re.IGNORECASE)


class EmptyFolder(Exception):
    """The folder has no parser at all."""


class NoParser(Exception):
    """The folder has no parser for this task."""


def word(status: object) -> str:
    """A status in swebench's words. Pro's are an enum of numbers, and Live's are `pass`, `fail` and `skip`."""
    value = getattr(status, "value", status)
    text = value if isinstance(value, str) else getattr(status, "name", None)
    if not isinstance(text, str):
        raise TypeError(f"the parser returned the status {status!r}; it must be a string")
    return {"PASS": "PASSED", "FAIL": "FAILED", "SKIP": "SKIPPED"}.get(text.upper(), text.upper())


def from_pairs(pairs: list[tuple[object, object]]) -> dict[str, str]:
    """Under Pro's rule, one pass of a name is enough."""
    statuses: dict[str, str] = {}
    for name, status in pairs:
        if not isinstance(name, str):
            raise TypeError(f"the parser returned the name {name!r}; it must be a string")
        if statuses.get(name) != "PASSED":
            statuses[name] = word(status)
    return statuses


def from_mapping(result: object) -> dict[str, str]:
    if not isinstance(result, Mapping):
        raise TypeError(f"the parser returned {type(result).__name__}, not a dict")
    return from_pairs(list(result.items()))


def all_pass(statuses: dict[str, str], names: list[str]) -> bool:
    return all(statuses.get(name) == "PASSED" for name in names)


def graded(statuses: dict[str, str], spec: SimpleNamespace) -> dict[str, Any]:
    return {"statuses": statuses, "resolved": all_pass(statuses, spec.FAIL_TO_PASS + spec.PASS_TO_PASS)}


def load(path: Path) -> dict[str, Any]:
    """Runs a file afresh, so that one task's parser leaves nothing behind for another's."""
    namespace = {"__name__": "__parser__", "__file__": str(path)}
    # A dataclass looks its module up.
    sys.modules.setdefault("__parser__", type(sys)("__parser__"))
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), namespace)
    return namespace


def run_script(path: Path, stdout: str, stderr: str) -> dict[str, str]:
    """Runs `parser.py STDOUT STDERR OUTPUT`, which writes `{"tests": [{"name": ..., "status": ...}]}`."""
    contents = {"stdout.log": stdout, "stderr.log": stderr, "output.json": ""}
    files = [Path(__file__).with_name(name) for name in contents]
    for file in files:
        file.write_bytes(contents[file.name].encode())
    sys.argv = [str(file) for file in (path, *files)]
    try:
        runpy.run_path(str(path), run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
    written = files[2].read_text()
    if not written:
        raise ValueError(f"{path.name} has no function that testsift knows, and as a script it wrote no results")
    return from_pairs([(test["name"], test["status"]) for test in json.loads(written)["tests"]])


def call_live(parse: Callable[[str], object], log: str, spec: SimpleNamespace) -> dict[str, Any]:
    """Under Live's rule, a PASS_TO_PASS name only must not fail."""
    statuses = from_mapping(parse(log))
    is_kept = all(statuses.get(name) != "FAILED" for name in spec.PASS_TO_PASS)
    return {"statuses": statuses, "resolved": all_pass(statuses, spec.FAIL_TO_PASS) and is_kept}


def call_rebench(parse: Callable[..., object], log: str, spec: SimpleNamespace) -> dict[str, Any]:
    """The names lose their times, except that one which is listed with a time gets that one."""
    required = [it for it in inspect.signature(parse).parameters.values() if it.default is it.empty]
    statuses = from_mapping(parse(log, spec) if len(required) > 1 else parse(log))
    listed = {TIME.sub("", name).strip(): name for name in spec.FAIL_TO_PASS + spec.PASS_TO_PASS}
    untimed = ((TIME.sub("", name).strip(), status) for name, status in statuses.items())
    statuses = {listed.get(name, name): status for name, status in untimed}
    return {"statuses": statuses, "resolved": all_pass(statuses, list(listed.values()))}


class Folder:
    """Finds each task's parser, and grades by the rule of the benchmark that has its signature."""

    version = None

    def __init__(self, folder: str) -> None:
        sys.dont_write_bytecode = True
        self.folder = Path(folder).resolve()
        self.shared: dict[str, Any] = {}
        if not any(any(self.folder.glob(form.format("*"))) for form in OWN_FILES):
            raise EmptyFolder(
                f"it is no virtual environment, and holds no INSTANCE/parser.py, INSTANCE.py or {SHARED_FILE}"
            )
        sys.path.insert(0, str(self.folder))
        if (self.folder / SHARED_FILE).is_file():
            # SWE-rebench's is `lib/agent/log_parsers.py`, and imports from either folder above its own.
            sys.path.extend(str(above) for above in list(self.folder.parents)[:2])
            self.shared = load(self.folder / SHARED_FILE)

    def own_file(self, instance_id: str) -> Path | None:
        # An id comes from a log's path or a dataset, and must not choose code outside the folder.
        if not instance_id or Path(instance_id).anchor or ".." in Path(instance_id).parts:
            return None
        return next((path for form in OWN_FILES if (path := self.folder / form.format(instance_id)).is_file()), None)

    def __call__(self, log: bytes, spec: SimpleNamespace) -> dict[str, Any]:
        text, path = log.decode(errors="replace"), self.own_file(spec.instance_id)
        if path is None:
            parse = self.shared.get("NAME_TO_PARSER", {}).get(spec.log_parser) or self.shared.get(spec.log_parser)
            if not callable(parse):
                raise NoParser
            return call_rebench(parse, text, spec)
        source = path.read_bytes()
        functions = [node.name for node in ast.parse(source, str(path)).body if isinstance(node, ast.FunctionDef)]
        if LIVE_FUNCTION in functions:
            return call_live(load(path)[LIVE_FUNCTION], text, spec)
        is_script = b"sys.argv" in source or b"argparse" in source
        named = [name for name in functions if name == spec.log_parser]
        named = named or [name for name in functions if name.startswith("parse_log") and not is_script]
        if len(named) > 1 and PRO_FUNCTION not in functions:
            raise LookupError(f"{path.name} has {' and '.join(named)}; name one in the task's `log_parser`")
        if named and PRO_FUNCTION not in functions:
            return call_rebench(load(path)[named[0]], text, spec)
        stdout, stderr = (part.decode(errors="replace") for part in (log[: spec.stderr_at], log[spec.stderr_at :]))
        if is_script or PRO_FUNCTION not in functions:
            return graded(run_script(path, stdout, stderr), spec)
        results = load(path)[PRO_FUNCTION](stdout, stderr)
        return graded(from_pairs([(result.name, result.status) for result in results]), spec)
