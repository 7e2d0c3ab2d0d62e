from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias, final

from testsift._job import Job

__all__ = [
    "VERSION",
    "Content",
    "Rows",
    "check_store",
    "grade",
    "ingest",
    "official_statuses",
    "parse",
    "read_log",
    "run",
    "sql",
]

_Log: TypeAlias = str | bytes | Content
_Grammars: TypeAlias = list[tuple[str, str]]
_Reading: TypeAlias = tuple[str | None, bool, str, int | None, list[str]]
_Result: TypeAlias = tuple[str, str, str, int, str | None, str | None, str | None, int, float | None]
_Finding: TypeAlias = tuple[bool, bool | None, str | None, str, str | None, str | None, int | None, str | None]
_Check: TypeAlias = tuple[str, str, str | None, str, bool, bool | None, int | None]
_Ingested: TypeAlias = tuple[int, int, int, int, list[tuple[str, str]], list[str], list[str]]

VERSION: str

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Content: ...

@final
class Rows:
    @property
    def stale(self) -> int: ...
    def __len__(self) -> int: ...
    def columns(self) -> list[str]: ...
    def arrow(self) -> _ArrowStream: ...
    def values(self, start: int, count: int) -> list[list[Any]]: ...

def read_log(path: str) -> Content: ...
def parse(log: _Log, framework: str | None, grammars: _Grammars) -> tuple[_Reading, list[_Result]]: ...
def grade(
    log: _Log, row: dict[Any, Any], framework: str | None, grammars: _Grammars
) -> tuple[_Finding, tuple[int, int, int, int], Iterable[_Check], list[str]]: ...
def official_statuses(parser: str, log: str) -> dict[str, str]: ...
def ingest(job: Job) -> _Ingested: ...
def check_store(location: str) -> None: ...
def sql(
    location: str, query: str, params: list[tuple[str, str | float | bool | None]], memory_limit: int | None
) -> Rows: ...
def run(args: list[str]) -> int: ...
