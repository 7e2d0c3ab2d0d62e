"""The drop-in parsers, beside the real ones."""

import inspect
import itertools
import json
from importlib.metadata import version
from types import SimpleNamespace

import demo
import pytest
from swebench.harness import log_parsers
from swebench.harness.grading import get_eval_report

import testsift

OFFICIAL = dict(log_parsers.PARSER_REGISTRY)
FILES = [
    *(demo.ROOT / "corpora").rglob("*.log"),
    *demo.LOGS.rglob("*.txt"),
    *(c / "test_output.txt" for c in demo.CASES),
]
SAMPLES = sorted((demo.ROOT / "crates/grade/tests/fixtures").iterdir())
TEXTS = {path: path.read_bytes().decode(errors="replace") for path in [*FILES, *SAMPLES]}
# The tasks that lead each parser that chooses to each of its choices.
SPECS = {
    "parse_log_jekyll": [SimpleNamespace(instance_id=f"jekyll__jekyll-{number}") for number in (9141, 8761, 1)],
    "parse_log_immutable_js": [SimpleNamespace(instance_id=f"immutable-js-{number}") for number in (2005, 2006, 1)],
    "parse_log_next": [SimpleNamespace(version=version) for version in ("1.27", "1.20", None)],
    "parse_log_lighthouse": [SimpleNamespace(version=version) for version in ("2.9", "5.0", "10.0", None)],
}


def test_every_parser_of_the_version_we_follow_has_a_replacement():
    assert version("swebench") == "5.0.2"
    assert sorted(testsift.swebench.PARSER_REGISTRY) == sorted(OFFICIAL)
    for name, official in OFFICIAL.items():
        ours = getattr(testsift.swebench, name)
        assert list(inspect.signature(ours).parameters) == list(inspect.signature(official).parameters)
        assert ours.__name__ == official.__name__


@pytest.mark.parametrize("name", sorted({official.__name__ for official in OFFICIAL.values()}))
def test_a_replacement_gives_the_same_dict_in_the_same_order(name):
    ours, statuses = getattr(testsift.swebench, name), 0
    for (path, text), spec in itertools.product(TEXTS.items(), SPECS.get(name, [None])):
        try:
            expected = OFFICIAL[name](text, spec)
        except (AttributeError, LookupError, SyntaxError, TypeError, ValueError):
            if name != "parse_log_django":
                with pytest.raises(ValueError, match="raises on this log or task"):
                    ours(text, spec)
                continue
            expected = {}

        assert list(ours(text, spec).items()) == list(expected.items()), path
        statuses += len(expected)
    assert statuses > (50 if OFFICIAL[name].__module__.endswith(".python") else 1)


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
