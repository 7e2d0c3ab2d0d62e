"""DuckDB and Polars read an export, and get our answers."""

import shutil

import demo
import duckdb
import polars
import pytest

import testsift

QUESTIONS = [
    "SELECT run, count(*) AS attempts, count(*) FILTER (WHERE resolved) AS resolved FROM verdicts GROUP BY run",
    "SELECT cause, blame, count(*) AS n FROM verdicts WHERE NOT resolved GROUP BY cause, blame",
    "SELECT framework, status, count(*) AS n FROM results JOIN attempts USING (attempt_id) GROUP BY framework, status",
    "SELECT repo, name, count(*) AS n FROM checks JOIN tasks USING (instance_id) WHERE NOT ok GROUP BY repo, name",
    "SELECT exception, count(DISTINCT instance_id) AS instances FROM failures GROUP BY exception",
    "SELECT test_id, passes, failures FROM flakiness WHERE flaky",
]


@pytest.fixture(scope="module")
def worn(tmp_path_factory):
    """A store whose files hold superseded rows: it was regraded, one log was replaced, and one run was removed."""
    folder = tmp_path_factory.mktemp("worn")
    logs, store = demo.copy_logs(folder), folder / "store"
    testsift.ingest(logs, store=store)
    assert testsift.ingest(dataset=demo.DATASET, store=store).regraded == demo.ATTEMPTS
    shutil.copy(demo.log("candidate-b", "demo__cart-2"), logs / "candidate-a/model-a/demo__cart-2")
    assert testsift.ingest(logs, store=store).replaced == 1
    demo.command("remove", "gold-4", "--store", store, check=True)
    return testsift.open(store)


@pytest.fixture(scope="module")
def export(worn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    demo.command("export", "--out", folder, "--store", worn.location, check=True)
    return folder


@pytest.fixture(scope="module")
def database(export):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        for table in export.iterdir():
            database.read_parquet(f"{table}/*.parquet").create_view(table.name)
        yield database


def test_both_read_every_row_of_every_table(worn, export, database):
    tables = demo.contents(worn)

    assert sorted(table.name for table in export.iterdir()) == list(tables)
    for name, rows in tables.items():
        assert demo.in_order(database.table(name).to_arrow_table().to_pylist()) == rows, name
        assert demo.in_order(polars.read_parquet(export / name).to_dicts()) == rows, name


def test_superseded_and_removed_rows_are_left_out(database):
    (attempts,) = database.sql("SELECT count(*), count(DISTINCT attempt_id) FROM attempts").fetchall()
    (results,) = database.sql("SELECT count(*), count(DISTINCT (attempt_id, test_id)) FROM results").fetchall()
    replaced = "SELECT resolved FROM verdicts WHERE run = 'candidate-a' AND instance_id = 'demo__cart-2'"

    assert attempts == (demo.ATTEMPTS - 6, demo.ATTEMPTS - 6)
    assert results[0] == results[1]
    assert database.sql(replaced).fetchall() == [(True,)]


@pytest.mark.parametrize("question", QUESTIONS)
def test_duckdb_gives_our_answer(worn, database, question):
    ours = demo.in_order(worn.sql(question))

    assert ours and demo.in_order(database.sql(question).to_arrow_table().to_pylist()) == ours


def test_polars_works_out_our_scores(worn, export):
    verdicts = polars.scan_parquet(export / "verdicts")

    scores = verdicts.group_by("run").agg(polars.col("resolved").sum(), graded=polars.len()).sort("run").collect()

    assert scores.to_dicts() == list(worn.sql("SELECT run, resolved, graded FROM scores ORDER BY run"))
