import dataclasses
import gzip
import json
from pathlib import Path

import demo
import pytest

import testsift

LOG = demo.log("candidate-a", "demo__cart-2")


def test_results_are_those_that_the_command_prints():
    printed = [json.loads(line) for line in demo.command("parse", LOG, "--format=jsonl").stdout.splitlines()]
    for row in printed:
        del row["framework"], row["path"]

    reading = testsift.parse(LOG)

    assert [dataclasses.asdict(result) for result in reading.results] == printed
    assert {result.status for result in reading.results} >= {"passed", "failed"}
    assert (reading.framework, reading.completed, reading.tally, reading.warnings) == ("pytest", True, "agrees", [])


def test_text_bytes_paths_and_compressed_files_read_alike(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "with space").write_bytes(gzip.compress(LOG.read_bytes()))

    for log in (LOG.read_text(), LOG.read_bytes(), Path("with space")):
        assert testsift.parse(log) == testsift.parse(LOG)


def test_a_log_that_was_cut_says_so():
    text = LOG.read_text()

    reading = testsift.parse(text[: text.index("short test summary")])

    assert (reading.completed, reading.tally) == (False, "absent")
    assert "did not finish" in reading.warnings[0]


def test_a_lone_surrogate_does_not_stop_the_reading():
    assert testsift.parse(LOG.read_text() + "\udcff\n") == testsift.parse(LOG)


def test_a_mistyped_path_is_not_taken_for_text(tmp_path):
    with pytest.raises(FileNotFoundError, match="test_outptu.txt"):
        testsift.parse(Path("logs/test_outptu.txt"))
    with pytest.raises(IsADirectoryError):
        testsift.parse(tmp_path)
    assert testsift.parse("Killed").framework is None


@pytest.mark.parametrize("text", [str(LOG), "test_outptu.txt", "logs/run-1/stdout", "s3://logs/a b"])
def test_a_str_that_looks_like_a_path_is_refused_with_the_way_out(text):
    with pytest.raises(testsift.LogError, match=r"looks like a path.*pathlib\.Path"):
        testsift.parse(text)


def test_bytes_are_never_a_path():
    assert testsift.parse(bytes(LOG)).results == []


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "empty"), (bytes(range(256)) * 20, "binary"), (gzip.compress(LOG.read_bytes())[:200], "cut short")],
    ids=["empty", "binary", "cut"],
)
def test_an_unreadable_file_raises_with_its_name(tmp_path, content, reason):
    (tmp_path / "bad.log").write_bytes(content)

    with pytest.raises(testsift.LogError, match=f"bad.log.*{reason}"):
        testsift.parse(tmp_path / "bad.log")


def test_bad_arguments_raise_the_usual_exceptions(tmp_path):
    (tmp_path / "broken.toml").write_text("name = ")
    with pytest.raises(TypeError, match="not NoneType"):
        testsift.parse(None)
    with pytest.raises(ValueError, match="no framework `pytset`.*pytest"):
        testsift.parse(LOG, framework="pytset")
    with pytest.raises(ValueError, match="broken.toml"):
        testsift.parse(LOG, grammar=tmp_path / "broken.toml")


def test_a_grammar_goes_before_the_built_in_runners(tmp_path):
    grammar = (demo.ROOT / "grammars/runners/automake.toml").read_text()
    (tmp_path / "mine.toml").write_text(grammar.replace('name = "automake"', 'name = "mine"'))

    reading = testsift.parse("make check-TESTS\nPASS: one\nFAIL: two\n", grammar=tmp_path / "mine.toml")

    assert reading.framework == "mine"
    assert [(result.test_id, result.status) for result in reading.results] == [("one", "passed"), ("two", "failed")]
