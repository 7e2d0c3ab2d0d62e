import json
import sys

import demo
import pytest

import testsift


def test_the_store_is_the_one_that_the_command_makes(store, tmp_path):
    demo.command("ingest", demo.LOGS, "--dataset", demo.DATASET, "--store", tmp_path, check=True)

    assert demo.contents(testsift.open(tmp_path)) == demo.contents(store)


def test_counts_tell_what_was_done(tmp_path):
    logs, store = demo.copy_logs(tmp_path), tmp_path / "store"

    def counts(*paths, **options):
        done = testsift.ingest(paths, store=store, **options)
        return done.added, done.replaced, done.unchanged, done.regraded

    assert counts(logs) == (demo.ATTEMPTS, 0, 0, 0)
    log = next(logs.rglob("test_output.txt"))
    log.write_text(log.read_text() + "changed\n")
    assert counts(logs) == (0, 1, demo.ATTEMPTS - 1, 0)
    assert counts(dataset=demo.DATASET) == (0, 0, 0, demo.ATTEMPTS)


def test_a_bad_log_is_reported_and_the_rest_are_stored(tmp_path):
    logs = demo.copy_logs(tmp_path)
    bad = next(logs.rglob("test_output.txt"))
    bad.write_bytes(b"")

    done = testsift.ingest(logs, store=tmp_path / "store")

    assert list(done.unreadable) == [str(bad)] and "empty" in done.unreadable[str(bad)]
    assert len(done.store.sql("SELECT * FROM attempts")) == demo.ATTEMPTS


def test_labels_can_be_given(tmp_path):
    log = demo.log("candidate-a", "demo__cart-1")

    store = testsift.ingest(log, store=tmp_path, run="nightly", instance="acme__shop-1", phase="gold").store

    assert list(store.sql("SELECT run, instance_id, phase FROM attempts")) == [
        {"run": "nightly", "instance_id": "acme__shop-1", "phase": "gold"}
    ]


def test_shards_add_up_to_the_whole(store, tmp_path):
    parts = [testsift.ingest(demo.LOGS, dataset=demo.DATASET, store=tmp_path, shard=f"{k}/2") for k in (1, 2)]

    assert all(0 < part.added < demo.ATTEMPTS for part in parts)
    assert demo.contents(parts[0].store) == demo.contents(store)


def test_the_default_store_is_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert testsift.ingest(dataset=demo.DATASET).store.location == str(tmp_path / ".testsift")
    monkeypatch.setenv("TESTSIFT_STORE", "elsewhere")
    assert testsift.ingest(dataset=demo.DATASET).store.location == testsift.open().location == f"{tmp_path}/elsewhere"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"paths": "gone"}, FileNotFoundError, "gone"),
        ({"paths": "empty"}, testsift.LogError, "no test logs"),
        ({"dataset": "bad.jsonl"}, testsift.DatasetError, "bad.jsonl`, row 1, column FAIL_TO_PASS"),
        ({"store": "."}, testsift.StoreError, "not a store"),
        ({"phase": "golden"}, ValueError, "golden"),
        ({"shard": "0/2"}, ValueError, "K from 1"),
        ({"shard": "1/2", "ray": True}, ValueError, "leave out shard"),
        ({"jobs": 0}, ValueError, "jobs"),
        ({"replace": True}, ValueError, "replace applies to dataset"),
        ({"paths": [], "run": "nightly"}, ValueError, "run applies to the logs"),
        ({"paths": ""}, ValueError, "empty string"),
        ({"paths": 3}, TypeError, "int"),
    ],
)
def test_bad_input_raises_and_makes_no_store(tmp_path, monkeypatch, options, error, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.jsonl").write_text(json.dumps({"instance_id": "a", "FAIL_TO_PASS": 1, "PASS_TO_PASS": []}))

    with pytest.raises(error, match=message):
        testsift.ingest(**{"paths": demo.LOGS, **options})

    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.jsonl", "empty"]


def test_without_ray_the_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)

    with pytest.raises(ImportError, match=r"testsift\[ray\]"):
        testsift.ingest(demo.LOGS, store=tmp_path, ray=True)


def test_rows_need_no_files(tmp_path):
    log = "=== short test summary info ===\n{} t.py::a\n=== 1 {} in 0.01s ===\n"
    lists = {"FAIL_TO_PASS": ["t.py::a"], "PASS_TO_PASS": []}
    logs = [log.format("PASSED", "passed"), log.format("FAILED", "failed").encode()]
    rows = ({"instance_id": "cart", "out": text, "reward": 1, **lists} for text in logs)

    done = testsift.ingest(rows=rows, columns={"log": "out"}, run="step-1", store=tmp_path)

    verdicts = done.store.sql("SELECT run, resolved FROM verdicts ORDER BY resolved")
    assert [tuple(row.values()) for row in verdicts] == [("step-1", False), ("step-1", True)]
    with pytest.raises(ValueError, match="columns needs the key log"):
        testsift.ingest(rows=[], columns={"logs": "out"}, store=tmp_path)
    with pytest.raises(TypeError, match="a row is a mapping, not str"):
        testsift.ingest(rows={"log": logs[0]}, store=tmp_path)


def test_a_layout_labels_logs(tmp_path):
    (tmp_path / "night" / "cart").mkdir(parents=True)
    (tmp_path / "night" / "cart" / "before.log").write_text("1 failed in 0.01s\n")

    done = testsift.ingest(tmp_path / "night", layout="{instance}/{phase}.log", store=tmp_path / "store")

    attempts = done.store.sql("SELECT run, instance_id, phase FROM attempts")
    assert list(attempts) == [{"run": "night", "instance_id": "cart", "phase": "baseline"}]
