"""The answer to a query."""

import html
from collections.abc import Iterator
from typing import Any

from testsift import _native

_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 120
_ROWS_AT_A_TIME = 1024


class Table:
    """Rows in memory, which can be read any number of times.

    pyarrow, pandas, Polars and DuckDB take them through the Arrow PyCapsule interface. Iterating gives each as a dict.
    """

    def __init__(self, rows: _native.Rows) -> None:
        self._rows = rows

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._rows.columns()

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = self.columns
        for start in range(0, len(self), _ROWS_AT_A_TIME):
            for values in self._rows.values(start, _ROWS_AT_A_TIME):
                yield dict(zip(columns, values, strict=True))

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._rows.arrow().__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        rows = self._shown()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, f"({self._extent()})"])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head, *body = self._shown()
        rows = "".join(line("td", row) for row in body)
        # Without these classes a notebook sets the text between two dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead>{line('th', head)}</thead><tbody>{rows}</tbody></table><p>{self._extent()}</p></div>"
        )

    def _shown(self) -> list[list[str]]:
        """The heading and the first rows, as text."""
        return [[_text(value) for value in row] for row in (self.columns, *self._rows.values(0, _SHOWN_ROWS))]

    def _extent(self) -> str:
        total = "1 row" if len(self) == 1 else f"{len(self):,} rows"
        return total if len(self) <= _SHOWN_ROWS else f"the first {_SHOWN_ROWS} of {total}"


def _text(value: object) -> str:
    """A value on one short line, with nothing in it that a terminal would obey."""
    text = "" if value is None else str(value)
    if len(text) > _SHOWN_CHARACTERS:
        text = text[: _SHOWN_CHARACTERS - 1] + "…"
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
