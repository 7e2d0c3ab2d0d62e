"""Rows as a table for a paper."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Number

from testsift import _native


def to_latex(rows: Iterable[Mapping[str, object]], columns: Sequence[str] | None = None, *, digits: int = 3) -> str:
    """A `booktabs` table of a query's answer or a list of dicts, escaped as by `--format latex`.

    Args:
        rows: The rows.
        columns: The keys to show, in order. By default, those of the first row.
        digits: How many decimals a `float` gets.
    """
    names = list(columns or getattr(rows, "columns", ()))
    rows = list(rows)
    names = names or list(rows[0] if rows else ())
    if not names:
        raise ValueError("there are no rows to take the columns from; give `columns`")

    def text(value: object) -> str:
        return "" if value is None else f"{value:.{digits}f}" if isinstance(value, float) else str(value)

    numeric = [place for place, name in enumerate(names) if any(isinstance(row[name], Number) for row in rows)]
    return _native.latex_table(names, [[text(row[name]) for name in names] for row in rows], numeric)
