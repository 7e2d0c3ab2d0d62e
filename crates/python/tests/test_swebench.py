"""The drop-in parsers, beside the real ones."""

import inspect
import json
from importlib.metadata import version
from types import SimpleNamespace

import demo
import pytest
from swebench.harness import log_parsers
from swebench.harness.grading import get_eval_report
from swebench.harness.log_parsers import python as official

import testsift

NAMES = sorted(name for name in vars(official) if name.startswith("parse_log_"))
FILES = [
    *(demo.ROOT / "corpora").rglob("*.log"),
    *demo.LOGS.rglob("*.txt"),
    *(c / "test_output.txt" for c in demo.CASES),
]
TEXTS = {path: path.read_bytes().decode(errors="replace") for path in FILES}


def test_every_python_parser_of_the_version_we_follow_has_a_replacement():
    assert version("swebench") == "5.0.2"
    assert sorted(testsift.swebench.PARSER_REGISTRY) == NAMES
    for name in NAMES:
        ours = getattr(testsift.swebench, name)
        assert list(inspect.signature(ours).parameters) == list(inspect.signature(getattr(official, name)).parameters)
        assert ours.__name__ == getattr(official, name).__name__


@pytest.mark.parametrize("name", sorted({getattr(official, name).__name__ for name in NAMES}))
def test_a_replacement_gives_the_same_dict_in_the_same_order(name):
    statuses = 0
    for path, text in TEXTS.items():
        try:
            expected = getattr(official, name)(text, None)
        except IndexError:
            expected = {}

        assert list(getattr(testsift.swebench, name)(text, None).items()) == list(expected.items()), path
        statuses += len(expected)
    assert statuses > 50


def test_the_official_grader_reports_the_same_through_the_replacements(monkeypatch):
    def reports():
        for case in demo.CASES:
            spec = SimpleNamespace(**json.loads((case / "task.json").read_text()))
            prediction = {"instance_id": spec.instance_id, "model_patch": ""}
            yield get_eval_report(spec, prediction, case / "test_output.txt", True)

    before = list(reports())
    for name, parser in testsift.swebench.PARSER_REGISTRY.items():
        monkeypatch.setitem(log_parsers.PARSER_REGISTRY, name, parser)

    assert list(reports()) == before
