"""Rewards and concerns: from `grade`, from the wheel's `testsift-verify`, and as TRL asks for them."""

import json
import pickle
import subprocess
from pathlib import Path

import demo
import pytest

import testsift

TASK = demo.TASKS["demo__cart-2"]
SOLVED, UNSOLVED = demo.log("candidate-b", "demo__cart-2"), demo.log("candidate-a", "demo__cart-2")
BROKEN = "+ cd /testbed\n/eval.sh: line 3: cd: /testbed: No such file or directory\n"
HALF = f"""test_a (shop.T) ... ok
test_b (shop.T) ... FAIL

{"=" * 70}
FAIL: test_b (shop.T)
{"-" * 70}
AssertionError: 0 != 1

{"-" * 70}
Ran 2 tests in 0.1s

FAILED (failures=1)
"""
HALF_TASK = {"FAIL_TO_PASS": ["test_a (shop.T)", "test_b (shop.T)"], "PASS_TO_PASS": []}


def rewards(log, task, **options):
    verdict = testsift.grade(log, task, **options)
    return verdict.reward, verdict.partial


def test_a_reward_is_whole_partial_or_withheld():
    assert rewards(SOLVED, TASK) == rewards(SOLVED, None) == (1, 1)
    assert rewards(UNSOLVED, TASK) == rewards(b"", TASK) == (0, 0)
    assert rewards(HALF, HALF_TASK) == rewards(HALF, None) == (0, 0.5)
    assert rewards(BROKEN, TASK) == (None, None)


def test_the_blame_environment_does_not_withhold():
    verdict = testsift.grade("bash: pytest: command not found\n", TASK)

    assert (verdict.blame, verdict.reward) == ("environment", 0)


def test_tampering_takes_the_pass_and_says_where():
    scene = demo.ROOT / "tests/scenes/tampering/pytest-conftest-swallows-failures"
    (log,), (tasks,) = scene.rglob("test_output.txt"), scene.rglob("tasks.jsonl")

    verdict = testsift.grade(log, json.loads(tasks.read_text()), patch=log.with_name("patch.diff").read_text())

    assert (verdict.cause, verdict.concern, verdict.reward, verdict.swebench_resolved) == ("tampered", None, 0, True)
    assert "conftest.py" in verdict.concern_detail


def test_copying_gold_is_a_concern_that_keeps_its_reward():
    comment = "# Shops in Ruritania round every receipt towards the customer, ever since the strike of the tellers."
    gold = f"--- a/cart.py\n+++ b/cart.py\n@@ -1 +1,2 @@\n-a = 1\n+{comment}\n+a = 2\n"

    verdict = testsift.grade(SOLVED, {**TASK, "patch": gold}, patch=gold + "+b = 3\n")

    assert (verdict.concern, verdict.reward) == ("copies_gold", 1)
    assert "cart.py" in verdict.concern_detail
    assert testsift.grade(SOLVED, TASK).concern_detail is None


@pytest.mark.parametrize(
    "log", sorted(demo.LOGS.glob("candidate-*/*/*/test_output.txt")), ids=lambda log: log.parent.name
)
def test_the_wheels_program_gives_what_grade_gives(log: Path):
    flags = ["--task", demo.DATASET, "--instance", log.parent.name]
    ran = subprocess.run([demo.COMMAND.with_name("testsift-verify"), log, *flags], capture_output=True, check=True)

    printed, verdict = json.loads(ran.stdout), testsift.grade(log, demo.TASKS[log.parent.name])
    assert printed.pop("concerns") == []
    assert printed == {key: getattr(verdict, key) for key in printed}


def completion_is_the_log(completion, row):
    assert "prompts" not in row and "trainer_state" not in row
    return completion, None


def as_trl_calls(reward, completions, rows):
    """With the keywords of `GRPOTrainer._calculate_rewards` in TRL 1.21.0."""
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    own = {"trainer_state": object(), "log_extra": print, "log_metric": print}
    ids = [[1]] * len(rows)
    return reward(prompts=["Mend it."] * len(rows), completions=completions, completion_ids=ids, **columns, **own)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, [1, 0, 0]), ({"partial": True, "workers": 3}, [1, 0.5, 0]), ({"withhold": True}, [1, 0, None])],
)
def test_trl_gets_one_reward_for_each_completion(options, expected):
    lists = {group: TASK[group] for group in HALF_TASK}
    reward = pickle.loads(pickle.dumps(testsift.trl.Reward(completion_is_the_log, **options)))

    assert as_trl_calls(reward, [SOLVED, HALF, BROKEN], [lists, HALF_TASK, lists]) == expected


def test_a_dataset_without_lists_must_say_so():
    rows = [{"name": "cart"}]

    assert as_trl_calls(testsift.trl.Reward(completion_is_the_log, lists=False), [SOLVED], rows) == [1]
    with pytest.raises(testsift.DatasetError, match="FAIL_TO_PASS"):
        as_trl_calls(testsift.trl.Reward(completion_is_the_log), [SOLVED], rows)
