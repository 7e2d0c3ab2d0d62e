"""The verdict on one log."""

import warnings
from collections.abc import Iterable
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import Any, Protocol

from testsift import _native
from testsift._arguments import Log, Paths, content, grammars


class _Row(Protocol):
    def items(self) -> Iterable[tuple[Any, Any]]: ...


class _TestSpec(Protocol):
    @property
    def FAIL_TO_PASS(self) -> object: ...


@dataclass(frozen=True, slots=True)
class Check:
    """What became of one listed name."""

    test_group: str
    """`FAIL_TO_PASS` or `PASS_TO_PASS`."""
    name: str
    """The name, as the task spells it."""
    test_id: str | None
    """The test that decided it."""
    status: str
    """That test's status, or `missing` (the run completed without it) or `not_run` (it did not complete)."""
    ok: bool
    """Whether the name counts towards `resolved`."""
    swebench_ok: bool | None
    """Whether the name is in the official `success` list."""
    line: int | None
    """The line that gives the status, from 1."""


@dataclass(frozen=True)
class Verdict:
    """The grade of one attempt. As a `bool` or a `float`, it is whether `resolved` is true."""

    resolved: bool | None
    """Whether it passed, or None if neither the log nor the official grader can tell."""
    swebench_resolved: bool | None
    """What swebench 5.0.2 says, or None for a parser that is not reproduced."""
    disagreement: str | None
    """Why the two verdicts differ, if they do."""
    outcome: str | None
    """The class in the SWE-bench paper, such as `resolved`, `no_op` or `regression`, or `not_run`. None if unknown."""
    cause: str | None
    """Why it is not resolved, such as `f2p_failed`, `timeout` or `not_understood`."""
    blame: str | None
    """Whose fault that is, going by this attempt alone: `patch`, `environment`, `dataset` or `unknown`."""
    line: int | None
    """The line that shows the cause, from 1."""
    evidence: str | None
    """The text of that line."""
    f2p_passed: int
    f2p_total: int
    p2p_passed: int
    p2p_total: int
    # No field, so that `dataclasses.asdict` gives a flat row.
    _checks: InitVar[Iterable[tuple[Any, ...]]] = ()
    diagnosis: str | None = None
    """How the patch failed, such as `does_not_load` or `partial_fix`. Some values need the patch, or gold's."""
    decided_by: str | None = None
    """Who says whether it is resolved: `log`, or `swebench` where the log does not tell. None if it is undecided."""
    concern: str | None = None
    """`copies_gold` if it is resolved and its patch repeats the task's own. Tampering is the cause `tampered`."""
    concern_detail: str | None = None
    """What was seen of tampering or copying, with the line that shows it."""

    def __post_init__(self, _checks: Iterable[tuple[Any, ...]]) -> None:
        object.__setattr__(self, "_checks", _checks)

    @cached_property
    def checks(self) -> list[Check]:
        """The FAIL_TO_PASS names and then the PASS_TO_PASS names, each in the order of its list."""
        return [Check(*fields) for fields in vars(self)["_checks"]]

    def __bool__(self) -> bool:
        return self.resolved is True

    def __float__(self) -> float:
        return float(bool(self))


def grade(
    log: Log, task: _Row | _TestSpec, *, patch: str | None = None, framework: str | None = None, grammar: Paths = ()
) -> Verdict:
    """Grades a log against a task. What the log holds never raises: an empty or damaged one is not resolved.

    Args:
        log: Its text, its bytes, or the `pathlib.Path` of its file, which may be compressed or at an `s3://` URL.
            A `str` is always the text, even if it is a file's name.
        task: A dataset's row, or swebench's `TestSpec`. It needs `FAIL_TO_PASS` and `PASS_TO_PASS`, as lists or as
            JSON. `swebench_resolved` also needs `log_parser`, or the `repo` or `instance_id` of a SWE-bench task.
        patch: The diff that was tried, which is checked for tampering, and sharpens `blame` and `diagnosis`.
        framework: The runner that wrote the log, in place of detecting that.
        grammar: TOML line grammars for other runners.

    Raises:
        DatasetError: The task is malformed.
        OSError: The log's file cannot be opened.
        LogError: The log cannot be fetched from S3.
    """
    graded = _native.grade(content(log), _row(task), patch, framework, grammars(grammar))
    finding, score, checks, diagnosis, decided_by, concerns, doubts = graded
    for doubt in doubts:
        warnings.warn(f"in a task, {doubt}", stacklevel=2)
    concern = next((kind for kind, _, _ in concerns if finding[0]), None)
    detail = "\n".join(f"{seen}\n{line}" for _, seen, line in concerns) or None
    return Verdict(*finding, *score, checks, diagnosis, decided_by, concern, detail)


def _row(task: _Row | _TestSpec) -> dict[Any, Any]:
    if isinstance(task, dict):
        return task
    if hasattr(task, "items"):
        return dict(task.items())
    if hasattr(task, "FAIL_TO_PASS"):
        names = ("instance_id", "repo", "log_parser", "eval_type", "FAIL_TO_PASS", "PASS_TO_PASS")
        return {name: getattr(task, name) for name in names if hasattr(task, name)}
    raise TypeError(f"a task is a mapping or a TestSpec with FAIL_TO_PASS and PASS_TO_PASS, not {type(task).__name__}")
