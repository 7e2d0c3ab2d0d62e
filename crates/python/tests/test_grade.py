import dataclasses
import json
import multiprocessing
import pickle
from pathlib import Path

import demo
import numpy
import pandas
import pytest
from swebench.types import TestSpec as Spec

import testsift

TASK = demo.TASKS["demo__cart-2"]
SOLVED, UNSOLVED = demo.log("candidate-b", "demo__cart-2"), demo.log("candidate-a", "demo__cart-2")
GROUPS = ("FAIL_TO_PASS", "PASS_TO_PASS")
LISTS = {group: json.loads(TASK[group]) if isinstance(TASK[group], str) else TASK[group] for group in GROUPS}


@pytest.mark.parametrize("case", demo.CASES, ids=lambda case: case.name)
def test_both_verdicts_are_right_on_logs_that_mislead(case):
    expected = json.loads((case / "expected.json").read_text())

    verdict = testsift.grade(case / "test_output.txt", json.loads((case / "task.json").read_text()))

    assert (verdict.resolved, verdict.swebench_resolved) == (expected["resolved"], expected["swebench_5_0_2_resolved"])
    assert (verdict.disagreement is None) == (verdict.resolved == verdict.swebench_resolved)


def test_verdicts_and_checks_are_those_of_the_store(store):
    checks = list(store.sql("SELECT * FROM checks"))
    attempts = store.sql("SELECT v.*, path FROM verdicts v JOIN attempts USING (attempt_id)")
    assert len(attempts) == demo.ATTEMPTS

    for row in attempts:
        verdict = testsift.grade(Path(row["path"]), demo.TASKS[row["instance_id"]])

        # The store also weighs these two against the gold attempts and the baselines.
        own = {"blame": verdict.blame, "diagnosis": verdict.diagnosis}
        own |= {"reward": float(row["resolved"]), "partial": verdict.partial, "concern_detail": None}
        assert dataclasses.asdict(verdict).items() <= {**row, **own}.items()
        names = [field.name for field in dataclasses.fields(testsift.Check)]
        stored = [{name: check[name] for name in names} for check in checks if check["attempt_id"] == row["attempt_id"]]
        assert demo.in_order(map(dataclasses.asdict, verdict.checks)) == demo.in_order(stored)


def test_a_verdict_is_a_reward():
    solved, unsolved = testsift.grade(SOLVED, TASK), testsift.grade(UNSOLVED, TASK)

    assert (float(solved), float(unsolved)) == (1.0, 0.0)
    assert solved and not unsolved
    assert json.loads(json.dumps(dataclasses.asdict(unsolved)))["cause"] == "f2p_failed"
    assert [check.name for check in unsolved.checks if not check.ok] == LISTS["FAIL_TO_PASS"]


@pytest.mark.parametrize(
    "task",
    [
        {**TASK, **LISTS},
        {**TASK, **{group: json.dumps(names) for group, names in LISTS.items()}},
        {**TASK, **{group: tuple(names) for group, names in LISTS.items()}},
        pandas.Series({**TASK, **{g: numpy.array(n) for g, n in LISTS.items()}, "at": pandas.Timestamp(0), "x": 0.5}),
        Spec("demo__cart-2", "", [], "demo/cart", "1.0", **LISTS, log_parser="parse_log_pytest"),
    ],
    ids=["lists", "json", "tuples", "pandas", "TestSpec"],
)
def test_a_task_may_take_any_usual_form(task):
    assert testsift.grade(UNSOLVED, task) == testsift.grade(UNSOLVED, TASK)


def test_two_lists_are_enough_for_the_true_verdict():
    verdict = testsift.grade(SOLVED, LISTS)

    assert (verdict.resolved, verdict.swebench_resolved) == (True, None)


@pytest.mark.parametrize("log", ["", b"", "\n", bytes(range(256)) * 20], ids=["str", "bytes", "blank", "binary"])
def test_an_unreadable_log_is_unresolved_and_does_not_raise(log):
    verdict = testsift.grade(log, TASK)

    assert (verdict.resolved, verdict.cause) == (False, "unreadable_log")


def test_a_str_is_the_log_even_if_it_names_a_file(tmp_path):
    path = demo.log("gold-1", "demo__cart-2")
    assert testsift.grade(path, demo.TASKS["demo__cart-2"])

    for output in (str(path), str(tmp_path), "gone.log", "s3://logs/a.log", "\0"):
        assert not testsift.grade(output, demo.TASKS["demo__cart-2"])


def test_a_missing_file_is_an_error_and_not_a_reward_of_zero(tmp_path):
    with pytest.raises(FileNotFoundError):
        testsift.grade(tmp_path / "gone", TASK)


@pytest.mark.parametrize("names", ["test_one", '["test_one", "te', [1], [b"test_one"], 3, {"test_one": 1}])
def test_a_malformed_list_is_refused(names):
    with pytest.raises(testsift.DatasetError, match="the task's FAIL_TO_PASS"):
        testsift.grade(SOLVED, {**TASK, "FAIL_TO_PASS": names})


def test_what_is_no_task_is_refused():
    with pytest.raises(testsift.DatasetError, match="PASS_TO_PASS"):
        testsift.grade(SOLVED, {"FAIL_TO_PASS": ["test_one"]})
    with pytest.raises(TypeError, match="not str"):
        testsift.grade(SOLVED, "demo__cart-2")


def test_a_task_that_any_patch_would_resolve_is_undecided_and_warns():
    with pytest.warns(UserWarning, match="FAIL_TO_PASS is empty"):
        verdict = testsift.grade(UNSOLVED, {**TASK, "FAIL_TO_PASS": []})

    assert (verdict.resolved, verdict.decided_by, verdict.cause) == (None, None, "no_fail_to_pass")
    assert float(verdict) == 0


def test_verdicts_and_errors_cross_processes():
    verdict = testsift.grade(UNSOLVED, TASK)
    assert pickle.loads(pickle.dumps(verdict)).checks == verdict.checks != []

    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(testsift.grade, (UNSOLVED, TASK)) == verdict
        with pytest.raises(testsift.DatasetError):
            pool.apply(testsift.grade, (UNSOLVED, {}))


def test_a_patch_sharpens_the_diagnosis():
    log = "test_a (shop.Tests) ... FAIL\n\nRan 1 test in 0.1s\n\nFAILED (failures=1)\n"
    diff = "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-a\n+b\n".format
    task = {"FAIL_TO_PASS": ["test_a (shop.Tests)"], "PASS_TO_PASS": [], "patch": diff("shop.py")}

    assert testsift.grade(log, task).diagnosis == "wrong_result"
    assert testsift.grade(log, task, patch=diff("cart.py")).diagnosis == "edits_elsewhere"
