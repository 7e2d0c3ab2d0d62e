"""What users may pass for a path, for several paths, for a log and for a table."""

import os
import re
from collections.abc import Iterable
from typing import Protocol, TypeAlias, runtime_checkable

from testsift import _native
from testsift._errors import LogError

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]
Log: TypeAlias = bytes | Path

_LONGEST_PATH = 4096
_LOG_NAME = re.compile(r"\S+\.(?:txt|log|out|xml|gz|zst|xz|bz2)")


@runtime_checkable
class Frame(Protocol):
    """A table of pyarrow, pandas, Polars or DuckDB, or anything else with the Arrow PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


def is_url(text: str) -> bool:
    return text.startswith("s3://")


def absolute(path: Path) -> str:
    """The same place, whatever the working folder becomes. Unlike `abspath`, leaves `link/..` to the system."""
    text = os.fspath(path)
    return text if is_url(text) or os.path.isabs(text) else os.path.join(os.getcwd(), text)


def listed(paths: Paths) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def grammars(paths: Paths) -> list[tuple[str, str]]:
    """The name and the text of each file."""
    texts = []
    for path in listed(paths):
        with open(path, encoding="utf-8-sig") as file:
            texts.append((path, file.read()))
    return texts


def content(log: Log) -> str | bytes | _native.Content:
    """The log itself, or what the file that it names holds."""
    if isinstance(log, bytes) or (isinstance(log, str) and not _names_a_file(log)):
        return log
    if not isinstance(log, str | os.PathLike):
        raise TypeError(f"a log is a str, bytes or a path, not {type(log).__name__}")
    path = absolute(log)
    try:
        return _native.read_log(path)
    except LogError as error:
        unread = error
    if not is_url(path):
        # Raises the usual OSError.
        open(path, "rb").close()
    raise unread


def _names_a_file(text: str) -> bool:
    if len(text) > _LONGEST_PATH or "\n" in text:
        return False
    # A mistyped path must be an error, and not a log in which no test ran.
    return is_url(text) or os.path.exists(text) or _LOG_NAME.fullmatch(text) is not None
