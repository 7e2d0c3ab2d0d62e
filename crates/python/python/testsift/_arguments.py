"""What users may pass for a path, for several paths, for a log and for a table."""

import os
import re
from collections.abc import Iterable
from typing import Protocol, TypeAlias, runtime_checkable

from testsift import _native
from testsift._errors import LogError

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]
Log: TypeAlias = str | bytes | os.PathLike[str]

_LONGEST_PATH = 4096
_PATH = re.compile(r"[\w.~:/\\][^\s<>{}]*\.(?:txt|log|out|xml|json|gz|zst|xz|bz2)|[\w.~-]*(?:/[\w.~-]+)+")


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
    """The log itself, or what the file at a path holds. A `str` is never a path, since a policy may have printed it."""
    if isinstance(log, str | bytes):
        return log
    if not isinstance(log, os.PathLike):
        raise TypeError(f"a log is a str, bytes or a pathlib.Path, not {type(log).__name__}")
    path = absolute(_with_whole_url(os.fspath(log)))
    try:
        return _native.read_log(path)
    except LogError as error:
        unread = error
    if not is_url(path):
        # Raises the usual OSError.
        open(path, "rb").close()
    raise unread


def looks_like_a_path(text: str) -> bool:
    if len(text) > _LONGEST_PATH or "\n" in text:
        return False
    return is_url(text) or _PATH.fullmatch(text) is not None or os.path.exists(text)


def _with_whole_url(path: str) -> str:
    """Undoes what `pathlib` does to a URL: it keeps one of the two slashes, and on Windows turns them all round."""
    slashed = path.replace(os.sep, "/")
    return "s3://" + slashed.removeprefix("s3:/") if slashed.startswith("s3:/") and not is_url(path) else path
