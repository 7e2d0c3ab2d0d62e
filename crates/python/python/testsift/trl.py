"""A reward function for the `GRPOTrainer` of TRL, which this module does not import."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass
from typing import Any

from testsift._arguments import Log
from testsift._grade import grade

__all__ = ["Reward"]


@dataclass(frozen=True)
class Reward:
    """Tests each completion and grades its log. Give it to the trainer as one of `reward_funcs`.

    The training dataset needs the columns `FAIL_TO_PASS` and `PASS_TO_PASS`, unless `lists` is false.
    """

    run_tests: Callable[[Any, dict[str, Any]], tuple[Log, str | None]]
    """Takes a completion and its dataset's row, runs the tests in a sandbox, and returns their log and the patch."""
    _: KW_ONLY
    partial: bool = False
    """Whether to give the share of FAIL_TO_PASS that passes, in place of 1 or 0."""
    withhold: bool = False
    """Whether to give None for a broken environment. That is safe only if the policy cannot start the log."""
    lists: bool = True
    """Whether the rows have test lists. Without them every test must pass."""
    workers: int = 1
    """How many threads call `run_tests` at once."""

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        # Beside one list for each column, the trainer passes its state and two functions that log.
        cells = {name: column for name, column in columns.items() if isinstance(column, list)}
        for own in ("prompts", "completion_ids"):
            cells.pop(own, None)
        rows = [{name: column[place] for name, column in cells.items()} for place in range(len(completions))]
        with ThreadPoolExecutor(self.workers) as pool:
            return list(pool.map(self._of_one, completions, rows))

    def _of_one(self, completion: Any, row: dict[str, Any]) -> float | None:
        log, patch = self.run_tests(completion, row)
        verdict = grade(log, row if self.lists else None, patch=patch)
        reward = verdict.partial if self.partial else verdict.reward
        return reward if self.withhold else reward or 0.0
