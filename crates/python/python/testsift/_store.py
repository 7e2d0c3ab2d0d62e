"""A store, open for SQL."""

import os
import warnings

from testsift import _native
from testsift._arguments import Path, absolute
from testsift._table import Table

_LEAST_MEMORY = 64 << 20


def locate(store: Path | None) -> str:
    """The store that was named, or else the one that the command would use."""
    if store == "":
        raise ValueError("the store is an empty string; give a folder or an s3:// URL")
    return absolute(store or os.environ.get("TESTSIFT_STORE") or ".testsift")


class Store:
    """A store, from `open` or `ingest`. It holds no file or thread, so it needs no closing and can be pickled."""

    def __init__(self, location: str, memory_limit: int | None = None) -> None:
        self._location = location
        self._memory_limit = memory_limit

    @property
    def location(self) -> str:
        """Its absolute path, or its URL."""
        return self._location

    def sql(self, query: str, /, **params: str | float | bool | None) -> Table:
        """Runs a query on the store as it is now. Each `$name` in it stands for the keyword of that name.

        Raises:
            QueryError: The query is wrong, would change something, or needs more memory.
            StoreError: The store cannot be read.
        """
        rows = _native.sql(self._location, query, list(params.items()), self._memory_limit)
        if rows.stale:
            advice = "an ingest with no paths brings the store up to date"
            warnings.warn(f"some attempts were graded under an older dataset, rule or version; {advice}", stacklevel=2)
        return Table(rows)

    def __repr__(self) -> str:
        return f"testsift.open({self._location!r})"


def open(store: Path | None = None, *, memory_limit: int | None = None) -> Store:
    """Opens a store for SQL.

    Args:
        store: A folder or an `s3://` URL. By default `TESTSIFT_STORE`, or else `.testsift`.
        memory_limit: The bytes that a query may hold before it spills to disk, apart from its answer. By default 2 GiB.

    Raises:
        StoreError: There is no store there.
    """
    if memory_limit is not None and memory_limit < _LEAST_MEMORY:
        raise ValueError(f"memory_limit is in bytes, and at least {_LEAST_MEMORY}; it is {memory_limit}")
    location = locate(store)
    _native.check_store(location)
    return Store(location, memory_limit)
