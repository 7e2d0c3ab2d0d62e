"""Turns the logs of SWE-bench-style evaluations into tables, and answers questions about them in SQL.

`parse` and `grade` take one log. `ingest` puts many in a store, which `open` makes ready for SQL and for the
questions that the commands answer; `testsift.answers` has the shapes of those answers.
`testsift.swebench` has drop-in replacements for the official parsers, and `testsift.trl` a reward function for TRL.
"""

from testsift import answers, swebench, trl
from testsift._errors import DatasetError, Error, LogError, QueryError, StoreError
from testsift._grade import Check, Verdict, grade
from testsift._ingest import Ingested, ingest
from testsift._latex import to_latex
from testsift._native import VERSION as _VERSION
from testsift._parse import Reading, Result, parse
from testsift._store import Store, open
from testsift._table import Table

__version__: str = _VERSION

__all__ = [
    "Check",
    "DatasetError",
    "Error",
    "Ingested",
    "LogError",
    "QueryError",
    "Reading",
    "Result",
    "Store",
    "StoreError",
    "Table",
    "Verdict",
    "answers",
    "grade",
    "ingest",
    "open",
    "parse",
    "swebench",
    "to_latex",
    "trl",
]
