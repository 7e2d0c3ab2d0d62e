import datetime
import pickle
from xml.etree import ElementTree

import demo
import duckdb
import pandas
import polars
import pyarrow
import pytest

import testsift

SCORES = "SELECT run, resolved FROM scores WHERE run LIKE 'candidate%' ORDER BY run"
# From the demo's README.
EXPECTED = [{"run": "candidate-a", "resolved": 2}, {"run": "candidate-b", "resolved": 5}]


def test_one_answer_goes_to_every_library(store):
    scores = store.sql(SCORES)

    assert (scores.columns, len(scores), list(scores)) == (["run", "resolved"], 2, EXPECTED)
    assert pyarrow.table(scores).to_pylist() == EXPECTED
    assert pandas.DataFrame.from_arrow(scores).to_dict("records") == EXPECTED
    assert pandas.DataFrame(scores).to_dict("records") == EXPECTED
    assert polars.DataFrame(scores).to_dicts() == EXPECTED
    assert duckdb.sql("SELECT * FROM scores").to_arrow_table().to_pylist() == EXPECTED
    assert duckdb.sql("SELECT count(*) FROM scores a, scores b").fetchall() == [(4,)]


def test_every_table_is_valid_arrow_with_the_same_values(store):
    for name in demo.table_names():
        table = store.sql(f"SELECT * FROM {name}")
        arrow = pyarrow.table(table)
        arrow.validate(full=True)
        assert arrow.to_pylist() == list(table) == polars.DataFrame(table).to_dicts(), name


def test_an_answer_of_many_batches_keeps_its_order(store):
    assert [row["value"] for row in store.sql("SELECT * FROM range(20000) ORDER BY value")] == list(range(20000))


def test_an_empty_answer_keeps_its_columns(store):
    table = store.sql("SELECT run FROM attempts WHERE run = 'none'")

    assert pyarrow.table(table).column_names == polars.DataFrame(table).columns == ["run"]
    assert repr(table) == "run\n(0 rows)"


def test_values_have_pythons_types(store):
    (row,) = store.sql("SELECT DATE '2024-02-29' AS day, [1, 2] AS list, NULL AS nothing, 0.5 AS half")

    assert row == {"day": datetime.date(2024, 2, 29), "list": [1, 2], "nothing": None, "half": 0.5}
    assert "2 days" in repr(store.sql("SELECT INTERVAL '2 days' AS span"))


def test_parameters_are_values_and_never_sql(store):
    values = {"query": "' OR 1=1 --", "n": 3, "x": 0.5, "yes": True, "nothing": None}

    (row,) = store.sql("SELECT " + ", ".join(f"${name} AS {name}" for name in values), **values)

    assert repr(row) == repr(values)
    with pytest.raises(TypeError):
        store.sql("SELECT $x", x=[1])
    with pytest.raises(testsift.QueryError, match="missing"):
        store.sql("SELECT $missing")


def test_a_notebook_shows_markup_as_text(store):
    text = "<script>alert(1)</script> & $x$"

    page = ElementTree.fromstring(store.sql('SELECT $text AS "<b>"', text=text)._repr_html_())

    assert [cell.text for cell in page.iter() if cell.tag in ("th", "td")] == ["<b>", text]
    assert {element.tag for element in page.iter()} == {"div", "table", "thead", "tbody", "tr", "th", "td", "p"}


def test_a_terminal_gets_no_control_characters(store):
    assert repr(store.sql("SELECT $text AS text", text="\x1b[2J\n")) == "text\n\\x1b[2J\\n\n(1 row)"


def test_a_long_answer_shows_its_start_and_its_length(store):
    page = store.sql("SELECT value, repeat('x', 9999) FROM range(1500)")._repr_html_()

    assert page.count("<tr>") == 21 and "the first 20 of 1,500 rows" in page and len(page) < 5000


def test_mistakes_raise_at_once_and_say_what_was_meant(store, tmp_path):
    with pytest.raises(testsift.QueryError, match="verdicts"):
        store.sql("SELECT * FROM verdict")
    with pytest.raises(testsift.QueryError, match="only queries"):
        store.sql("DROP VIEW verdicts")
    with pytest.raises(testsift.StoreError, match="no store"):
        testsift.open(tmp_path / "none")


def test_a_query_past_its_memory_names_the_keyword(store):
    small = testsift.open(store.location, memory_limit=64 << 20)

    with pytest.raises(testsift.QueryError, match="64 MiB.*memory_limit"):
        small.sql("SELECT array_agg(repeat('x', 1000) || value) FROM range(500000)")


def test_an_open_store_sees_later_ingests_and_can_be_pickled(tmp_path):
    store = pickle.loads(pickle.dumps(testsift.ingest(demo.LOGS / "gold-1", store=tmp_path).store))
    before = store.sql("SELECT * FROM attempts")

    testsift.ingest(demo.LOGS / "gold-2", store=tmp_path)

    assert (len(before), len(store.sql("SELECT * FROM attempts"))) == (6, 12)
