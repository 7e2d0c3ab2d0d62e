"""One log's results."""

from dataclasses import dataclass, field

from testsift import _native
from testsift._arguments import Log, Paths, content, grammars, looks_like_a_path
from testsift._errors import LogError


@dataclass(frozen=True, slots=True)
class Result:
    """A test, or a file or class that did not load."""

    test_id: str
    status: str
    """`passed`, `failed`, `error`, `skipped`, `xfailed` or `xpassed`."""
    kind: str
    """`test` or `collection`."""
    line: int
    """The line that gives the status, from 1."""
    exception: str | None
    """The class of the exception, without its module."""
    message: str | None
    """The first line of its message."""
    location: str | None
    """The innermost frame in the project, as `path:line`."""
    retries: int
    """How many tries came before the last."""
    duration: float | None
    """Seconds, where the log gives them."""
    doubt: str | None = None
    """Why this row may be wrong, where the log can be read in two ways."""


@dataclass(frozen=True)
class Reading:
    """What a log says."""

    framework: str | None
    """The runner that wrote the log, or None if none started."""
    completed: bool
    """Whether the runner ran its tests to the end and closed its report."""
    tally: str
    """Whether the results add up to the runner's own count: `agrees`, `disagrees` or `absent`."""
    exit_code: int | None
    """The test command's exit code, where the harness recorded it."""
    warnings: list[str]
    """Reasons not to take the results for the whole truth."""
    results: list[Result] = field(repr=False)
    """Each test in the order of the log, and then each collection that failed."""


def parse(log: Log, *, framework: str | None = None, grammar: Paths = ()) -> Reading:
    """Reads the results in a log.

    Args:
        log: Its text, its bytes, or the `pathlib.Path` of its file, which may be compressed or at an `s3://` URL.
        framework: The runner that wrote it, in place of detecting that.
        grammar: TOML line grammars for other runners.

    Raises:
        LogError: The log is empty, binary, damaged or too large, or is a `str` that looks like a path.
        OSError: Its file cannot be opened.
    """
    if isinstance(log, str) and looks_like_a_path(log):
        raise LogError(f"{log!r} looks like a path, but a str is the log itself; pass pathlib.Path({log!r}) for a file")
    reading, results = _native.parse(content(log), framework, grammars(grammar))
    return Reading(*reading, [Result(*result) for result in results])
