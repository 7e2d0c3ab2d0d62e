"""The questions that a store answers, against the command and the demo's known answers."""

import json
import pathlib
import typing

import demo
import pandas
import polars
import pyarrow
import pytest

import testsift
from testsift import answers


def printed(store, *args):
    ran = demo.command(*args, "--store", store.location, "--format", "json")
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def assert_typed(value, hint):
    arguments = typing.get_args(hint)
    if type(None) in arguments:
        if value is not None:
            assert_typed(value, arguments[0])
    elif typing.is_typeddict(hint):
        hints = typing.get_type_hints(hint)
        assert hint.__required_keys__ <= value.keys() <= hints.keys()
        for key, item in value.items():
            assert_typed(item, hints[key])
    elif typing.get_origin(hint) is list:
        for item in value:
            assert_typed(item, arguments[0])
    elif typing.get_origin(hint) is typing.Literal:
        assert value in arguments
    else:
        assert isinstance(value, dict if typing.get_origin(hint) is dict else hint), (value, hint)


@pytest.mark.parametrize(
    ("method", "args"),
    [
        ("scores", ()),
        ("system_scores", ({"gold": "gold-*"},)),
        ("compare", ("candidate-a", "candidate-b")),
        ("failures", ()),
        ("explain", ("demo__cart-2",)),
        ("transitions", ()),
        ("derive_lists", ()),
        ("flaky", ()),
        ("stable_tasks", ()),
        ("audit", ()),
        ("mended_tasks", ()),
    ],
)
@pytest.mark.filterwarnings("ignore:.*same patches")
def test_an_answer_has_its_declared_type(store, method, args):
    answer = getattr(store, method)(*args)

    assert answer
    assert_typed(answer, typing.get_type_hints(getattr(store, method))["return"])


def test_answers_are_the_commands_rows(store):
    assert store.scores("candidate-*", out_of="dataset") == printed(
        store, "grade", "--run", "candidate-*", "--out-of", "dataset"
    )
    assert store.system_scores({"both": ["candidate-a", "candidate-b"]}, k=2) == printed(
        store, "grade", "--system", "both=candidate-?", "--k", "2"
    )
    comparison = store.compare("candidate-a", "candidate-b")
    assert comparison["changes"] == printed(store, "compare", "candidate-a", "candidate-b")
    assert [comparison["summary"]] == printed(store, "compare", "candidate-a", "candidate-b", "--summary")
    each = store.compare_each("baseline", ["candidate-a", "candidate-b"], verdict="official")
    rows = printed(store, "compare", "baseline", "candidate-a", "candidate-b", "--verdict", "official")
    assert [comparison["summary"] for comparison in each] == rows
    assert store.transitions() == printed(store, "transitions", "--tests")
    assert store.flaky()["tests"] == printed(store, "flaky")
    assert store.audit(kind="docstring_name") == printed(store, "audit", "--kind", "docstring_name")


def test_two_candidates_together_resolve_every_task(store):
    (score,) = store.system_scores({"both": "candidate-*"})

    assert [score["k"], score["pass_at_1"], score["pass_at_k"], score["pass_all_k"]] == pytest.approx(
        [2, 7 / 12, 1, 1 / 6]
    )


def test_an_explanation_has_the_failure_and_its_line(store):
    (explanation,) = store.explain("demo__library-1", run="candidate-a")

    assert (explanation["cause"], explanation["headline"]) == ("p2p_failed", "AssertionError: -60 != 0")
    assert [name["test_id"] for name in explanation["unmet"]] == ["tests.test_loans.LoanTests.test_early_return"]
    excerpt = explanation["excerpts"][0]
    assert excerpt["lines"][excerpt["marks"][0]["line"] - excerpt["first"]] == "AssertionError: -60 != 0"


def test_failures_are_counted_by_several_columns(store):
    counts = store.failures("candidate-a", by=["model", "blame"])["counts"]

    assert {count["group"] for count in counts} == {"model-a / patch"}
    assert sum(count["attempts"] for count in counts if count["kind"] == "cause") == 4


def test_groups_are_scored_and_only_tasks_with_mixed_rewards_teach(store):
    scores = store.group_scores("repo")
    rewards = store.rewards()

    assert [(score["group"], score["resolved"]) for score in scores][0] == ("demo/cart", 3)
    assert [reward["instance_id"] for reward in rewards["contradicted"]] == ["demo__library-1"]
    mixed = [group["instance_id"] for group in rewards["groups"] if group["rewards"] == "mixed"]
    assert [task["instance_id"] for task in store.teaching_tasks()] == mixed != []


def test_derived_and_stable_lists_leave_out_the_flaky_test(store):
    flaky = "tests/test_checkout.py::test_receipt_lists_items"

    assert flaky in demo.TASKS["demo__cart-2"]["PASS_TO_PASS"]
    for tasks in (store.derive_lists()["tasks"], store.stable_tasks()["tasks"]):
        assert len(tasks) == 6 and all(flaky not in task["PASS_TO_PASS"] for task in tasks)


def test_lists_are_spelled_for_the_official_parser_unless_ids_are_asked_for(store):
    cut = "tests/test_prices.py::test_discount[SPRING"

    for method in (store.derive_lists, store.mended_tasks):
        assert cut in method()["tasks"][0]["PASS_TO_PASS"]
        assert f"{cut} SALE-500]" in method(names="id")["tasks"][0]["PASS_TO_PASS"]


def test_a_prompt_masks_tokens(tmp_path):
    token = "gh" + "p_" + "Zy9xW1" * 6
    log = f"=== test session starts ===\n=== short test summary info ===\nFAILED t.py::a - KeyError: {token}\n"
    rows = [{"instance_id": "shop-1", "output": f"{log}=== 1 failed in 0.01s ===\n"}]
    done = testsift.ingest(rows=rows, columns={"log": "output"}, run="one", store=tmp_path / "store")

    assert "KeyError: [masked]" in done.store.prompt("shop-1")


def test_the_official_files_are_written(store, tmp_path):
    written = store.write_official(tmp_path, run="candidate-b")

    assert_typed(written, answers.Written)
    assert json.loads(pathlib.Path(written["summaries"][0]).read_text())["resolved_instances"] == 4


def test_mistakes_raise_with_the_way_out(store):
    with pytest.raises(testsift.QueryError, match="did you mean `baseline`"):
        store.scores("baselin")
    with pytest.raises(ValueError, match="expected one of `submitted`, `dataset`, `graded`$"):
        store.scores(out_of="all")
    with pytest.warns(UserWarning, match="pass@3 needs 3 tries"):
        assert store.system_scores({"a": "candidate-a"}, k=3)[0]["pass_at_k"] is None


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_a_frame_joins_without_an_export(store, frame):
    cost = frame({"run": ["candidate-a", "candidate-b"], "Dollars": [3, 10]})

    rows = store.sql(
        "SELECT dollars / resolved AS each FROM scores JOIN cost USING (run) WHERE cost.run = $r",
        cost=cost,
        r="candidate-b",
    )

    assert list(rows) == [{"each": 2}]


def test_a_file_or_an_earlier_answer_joins_too(store, tmp_path):
    (tmp_path / "cost.csv").write_text("run,dollars\ncandidate-b,10\n")
    solved = store.sql("SELECT run, resolved FROM scores")

    rows = store.sql(
        "SELECT dollars * resolved AS n FROM solved JOIN cost USING (run)", solved=solved, cost=tmp_path / "cost.csv"
    )

    assert list(rows) == [{"n": 50}]
    (tmp_path / "cost.csv").write_text("run;dollars\ncandidate-b;2,5\n")
    with pytest.warns(UserWarning, match="`dollars` is text"):
        store.sql("SELECT * FROM cost", cost=tmp_path / "cost.csv")


def test_latex_is_the_commands(store):
    query = "SELECT 'a_b & 5%' AS name, 7 AS n"

    assert (
        testsift.to_latex(store.sql(query))
        == demo.command("sql", query, "--store", store.location, "--format", "latex").stdout
    )
    assert "candidate-a & 0.33 \\\\" in testsift.to_latex(store.scores("candidate-a"), ["run", "rate"], digits=2)


def test_a_prompt_has_the_evidence_within_its_budget(store):
    assert "AssertionError: -60 != 0" in store.prompt("demo__library-1", run="candidate-a")
    assert 0 < len(store.prompt("demo__library-1", run="candidate-a", budget=120).encode()) <= 120
