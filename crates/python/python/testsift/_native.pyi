from collections.abc import Iterable
from typing import Any, TypeAlias, final

from testsift._arguments import Frame
from testsift._job import Job

__all__ = [
    "VERSION",
    "Content",
    "Rows",
    "ask",
    "check_store",
    "grade",
    "ingest",
    "latex_table",
    "official_statuses",
    "parse",
    "read_log",
    "run",
    "sql",
    "verify",
]

_Log: TypeAlias = str | bytes | Content
_Grammars: TypeAlias = list[tuple[str, str]]
_Reading: TypeAlias = tuple[str | None, bool, str, int | None, list[str]]
_Result: TypeAlias = tuple[str, str, str, int, str | None, str | None, str | None, int, float | None, str | None]
_Finding: TypeAlias = tuple[
    bool | None, bool | None, str | None, str | None, str | None, str | None, int | None, str | None
]
_Score: TypeAlias = tuple[int, int, int, int]
_Reasons: TypeAlias = tuple[str | None, str | None]
_Rewards: TypeAlias = tuple[float | None, float | None]
_Check: TypeAlias = tuple[str, str, str | None, str, bool, bool | None, int | None]
_Ingested: TypeAlias = tuple[int, int, int, int, list[tuple[str, str]], list[str], list[str]]

VERSION: str

@final
class Content: ...

@final
class Rows:
    @property
    def stale(self) -> int: ...
    @property
    def warnings(self) -> list[str]: ...
    def __len__(self) -> int: ...
    def columns(self) -> list[str]: ...
    def arrow(self) -> Frame: ...
    def values(self, start: int, count: int) -> list[list[Any]]: ...

def read_log(path: str) -> Content: ...
def parse(log: _Log, framework: str | None, grammars: _Grammars) -> tuple[_Reading, list[_Result]]: ...
def grade(
    log: _Log, row: dict[Any, Any] | None, patch: str | None, framework: str | None, grammars: _Grammars
) -> tuple[_Finding, _Score, Iterable[_Check], _Reasons, list[tuple[str, str, str]], _Rewards, list[str]]: ...
def official_statuses(parser: str, log: str, instance_id: str = "", version: str = "") -> dict[str, str]: ...
def ingest(job: Job) -> _Ingested: ...
def check_store(location: str) -> None: ...
def sql(
    location: str,
    query: str,
    params: list[tuple[str, str | float | bool | None]],
    frames: list[tuple[str, Frame]],
    files: list[tuple[str, str]],
    memory_limit: int | None,
) -> Rows: ...
def ask(location: str, question: str, verdict: str, memory_limit: int | None) -> tuple[str, int]: ...
def latex_table(columns: list[str], rows: list[list[str]], numeric: list[int]) -> str: ...
def run(args: list[str]) -> int: ...
def verify(args: list[str]) -> int: ...
