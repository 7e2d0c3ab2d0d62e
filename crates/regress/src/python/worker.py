"""Runs a maintainer's log parser for `testsift regress`. Needs only the standard library of Python 3.8.

With the arguments FILE and FUNCTION it calls that function. With a folder, it calls each task's own parser.
With none, it grades with the installed swebench.
A request is a line of JSON and then a log. Each gets one line of JSON, and so does starting up.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import io
import json
import os
import re
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, BinaryIO

import testsift_per_task as per_task

RESPONSE_MARK = b"testsift-response:"
START, END, APPLIED = b">>>>> Start Test Output", b">>>>> End Test Output", b">>>>> Applied Patch"
SHOWN_CHARACTERS = 200


class StrayOutput(io.TextIOBase):
    """Keeps the start of what is printed, so that a loop that prints fills neither memory nor disk."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.kept = ""
        self.buffer = sys.stderr.buffer

    def write(self, text: str) -> int:
        self.kept += text[: SHOWN_CHARACTERS - len(self.kept)]
        return len(text)

    def fileno(self) -> int:
        return self.buffer.fileno()

    def take(self) -> str:
        self.buffer.flush()
        kept, self.kept = self.kept, ""
        return kept.strip()


def checked(statuses: object) -> dict[str, str]:
    """The parser's result, with the members of an enum such as TestStatus as their values."""
    if not isinstance(statuses, Mapping):
        raise TypeError(f"the parser returned {type(statuses).__name__}, not a dict")
    words: dict[Any, Any] = {name: getattr(status, "value", status) for name, status in statuses.items()}
    for name, word in words.items():
        if not (isinstance(name, str) and isinstance(word, str)):
            raise TypeError(f"the parser returned {name!r}: {word!r}; names and statuses must be strings")
    return words


def import_file(path: Path) -> ModuleType:
    """Imports a file as part of the package around it, if any, so that its own imports find that checkout."""
    root, names = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file() and root != root.parent:
        root, names = root.parent, [root.name, *names]
    sys.path.insert(0, str(root))
    if root != path.parent:
        return importlib.import_module(".".join(names))
    # Under a name of its own, since the file may be called like a module that is already loaded.
    spec = importlib.util.spec_from_file_location("parser_under_test", path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python module")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Function:
    """A parser with the official signature, or with that of swebench 2, which has no `test_spec`."""

    version = None

    def __init__(self, file: str, name: str) -> None:
        sys.dont_write_bytecode = True
        module = import_file(Path(file).resolve())
        if not callable(getattr(module, name, None)):
            found = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            raise LookupError(f"there is no function {name!r}; choose from {', '.join(found) or 'another file'}")
        self.parse = getattr(module, name)
        try:
            inspect.signature(self.parse).bind("log", "test_spec")
            self.takes_spec = True
        except TypeError:
            self.takes_spec = False

    def __call__(self, log: bytes, spec: SimpleNamespace) -> dict[str, Any]:
        text = log.decode()
        return {"statuses": checked(self.parse(text, spec) if self.takes_spec else self.parse(text))}


class Package:
    """The installed swebench, asked through `get_eval_report`, which versions 2 to 5 share."""

    def __init__(self) -> None:
        self.grading = importlib.import_module("swebench.harness.grading")
        self.version = str(getattr(sys.modules["swebench"], "__version__", "of unknown version"))
        self.statuses: object = {}
        read = self.grading.get_logs_eval

        # The report holds only listed names, so the whole map is taken on its way there.
        def read_and_keep(*args: object, **keywords: object) -> object:
            result = read(*args, **keywords)
            self.statuses = result[0]
            return result

        vars(self.grading)["get_logs_eval"] = read_and_keep

    def __call__(self, log: bytes, spec: SimpleNamespace) -> dict[str, Any]:
        # Versions 3 and 4 look up the task's version, and then do not use what they find.
        versions = getattr(self.grading, "MAP_REPO_VERSION_TO_SPECS", {}).get(spec.repo, {})
        spec.version = spec.version or next(iter(versions), "")
        # Version 2 takes the repository from the name of the log's folder.
        folder = Path(__file__).parent / re.sub(r"[^\w-]", "_", spec.instance_id)[:200]
        folder.mkdir(exist_ok=True)
        path = folder / "test_output.txt"
        path.write_bytes(self.as_its_harness_writes(log))
        self.statuses = {}
        prediction = {"instance_id": spec.instance_id, "model_name_or_path": "testsift", "model_patch": "unused"}
        try:
            report = self.grading.get_eval_report(spec, prediction, str(path), True)
        finally:
            path.unlink()
        return {"statuses": checked(self.statuses), "resolved": bool(report[spec.instance_id]["resolved"])}

    def as_its_harness_writes(self, log: bytes) -> bytes:
        """Each version rejects the logs of other eras for lack of a marker, which would hide what its parsers do."""
        if START not in log and APPLIED in log:
            log = log.rpartition(APPLIED)[2].partition(b"\n")[2]
        if not hasattr(self.grading, "START_TEST_OUTPUT"):
            return APPLIED + b" (pred)\n" + log
        return log if START in log else b"\n".join((START, log, END, b""))


def fault(error: BaseException) -> dict[str, Any]:
    if isinstance(error, SyntaxError) and error.filename:
        file, line = error.filename, error.lineno
    else:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if frame.filename not in (__file__, per_task.__file__)]
        file, line = (theirs[-1].filename, theirs[-1].lineno) if theirs else ("", 0)
    place = f"{Path(file).name}:{line}" if file else "found by testsift"
    raised = {"exception": type(error).__name__, "message": str(error)[:SHOWN_CHARACTERS], "place": place}
    return {"fault": {"raised": raised}}


def lacks_parser(error: BaseException, spec: dict[str, Any]) -> bool:
    """Whether a task with no parser was looked up: by that empty name or, before swebench 5, by its repository."""
    return isinstance(error, KeyError) and not spec["log_parser"] and error.args in (("",), (spec["repo"],))


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the pipes out of the parser's reach: it reads nothing, and what it writes goes to standard error."""
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, responses


def load(arguments: list[str]) -> Function | per_task.Folder | Package:
    if len(arguments) == 1:
        return per_task.Folder(*arguments)
    return Function(*arguments) if arguments else Package()


def main() -> None:
    requests, responses = take_pipes()
    stray = sys.stdout = sys.stderr = StrayOutput()

    def respond(response: dict[str, Any]) -> None:
        line = json.dumps({**response, "printed": stray.take()}, ensure_ascii=False)
        responses.write(RESPONSE_MARK + line.encode(errors="replace") + b"\n")
        responses.flush()

    try:
        parser = load(sys.argv[1:])
    except (Exception, SystemExit) as error:
        respond(fault(error))
        return
    respond({"version": parser.version})
    for line in iter(requests.readline, b""):
        request = json.loads(line)
        log = requests.read(request["size"])
        try:
            response = parser(log, SimpleNamespace(**request["spec"]))
        except per_task.NoParser:
            response = {"fault": "not_in_folder"}
        except (Exception, SystemExit) as error:
            response = {"fault": "no_parser"} if lacks_parser(error, request["spec"]) else fault(error)
        respond(response)


if __name__ == "__main__":
    main()
