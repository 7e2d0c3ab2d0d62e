"""A store, open for SQL and for the questions that the commands answer."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, cast

from testsift import _native, answers
from testsift._arguments import Frame, Path, absolute, listed
from testsift._table import Table

Names: TypeAlias = str | Iterable[str]
WhoseVerdict: TypeAlias = Literal["testsift", "official"]

_LEAST_MEMORY = 64 << 20


def locate(store: Path | None) -> str:
    """The store that was named, or else the one that the command would use."""
    if store == "":
        raise ValueError("the store is an empty string; give a folder or an s3:// URL")
    return absolute(store or os.environ.get("TESTSIFT_STORE") or ".testsift")


class Store:
    """A store, from `open` or `ingest`. It holds no file or thread, so it needs no closing and can be pickled.

    Each method looks at the store as it is now. Wherever one takes a run, it takes `RUN`, `RUN/MODEL` or a glob of
    either. A run, an instance or a column that the store lacks raises `QueryError`.
    """

    def __init__(self, location: str, memory_limit: int | None = None) -> None:
        self._location = location
        self._memory_limit = memory_limit

    @property
    def location(self) -> str:
        """Its absolute path, or its URL."""
        return self._location

    def sql(self, query: str, /, **params: str | float | bool | Frame | os.PathLike[str] | None) -> Table:
        """Runs a query. Each `$name` in it stands for the keyword of that name.

        A keyword that holds a data frame, or the `pathlib.Path` of a CSV, JSON Lines or Parquet file, is a table.

        Raises:
            QueryError: The query is wrong, would change something, or needs more memory.
            StoreError: The store cannot be read.
        """
        items = params.items()
        values = [(name, value) for name, value in items if not isinstance(value, Frame | os.PathLike)]
        frames = [(name, value) for name, value in items if isinstance(value, Frame)]
        files = [(name, os.fspath(value)) for name, value in items if isinstance(value, os.PathLike)]
        rows = _native.sql(self._location, query, values, frames, files, self._memory_limit)
        _warn_if_stale(rows.stale, stacklevel=3)
        for warning in rows.warnings:
            warnings.warn(warning, stacklevel=2)
        return Table(rows)

    def scores(
        self, run: Names = (), *, out_of: answers.OutOf = "submitted", verdict: WhoseVerdict = "testsift"
    ) -> list[answers.Score]:
        """The score of each run and model, as `testsift grade` gives it."""
        return cast(list[answers.Score], self._ask("scores", runs=listed(run), out_of=out_of, verdict=verdict))

    def system_scores(
        self,
        systems: Mapping[str, Names] | None = None,
        *,
        k: int | None = None,
        out_of: answers.OutOf = "submitted",
        verdict: WhoseVerdict = "testsift",
    ) -> list[answers.SystemScore]:
        """pass@1, pass@k and pass^k of each system, as `testsift grade --system` gives them.

        Args:
            systems: Each system's runs, by its name. By default each run is a system.
            k: The number of tries. By default as many as most of the system's tasks have.
            out_of: The tasks that were submitted, all those of the dataset, or only those that left a log.
            verdict: testsift's own, or that of swebench 5.0.2.
        """
        answer = self._ask("system_scores", systems=_definitions(systems), k=k, out_of=out_of, verdict=verdict)
        scores: list[answers.SystemScore] = answer["scores"]
        for score in scores:
            name, k = score["system"], score["k"]
            if k > score["tries"]:
                warnings.warn(f"pass@{k} needs {k} tries at a task, and {name} has {score['tries']}", stacklevel=2)
            elif score["short_tasks"]:
                warnings.warn(
                    f"where {name} has fewer than {k} tries, the missing ones count as failures", stacklevel=2
                )
        return scores

    def compare(
        self,
        before: str,
        after: str,
        *,
        systems: Mapping[str, Names] | None = None,
        out_of: answers.OutOf = "submitted",
        verdict: WhoseVerdict = "testsift",
    ) -> answers.Comparison:
        """What `after` gained and lost against `before`. Each is a run, a glob, or the name of one of `systems`."""
        sides = {"before": before, "after": [after], "systems": _definitions(systems)}
        return cast(answers.Comparison, self._ask("compare", out_of=out_of, verdict=verdict, **sides)[0])

    def compare_each(
        self,
        baseline: str,
        others: Names,
        *,
        systems: Mapping[str, Names] | None = None,
        out_of: answers.OutOf = "submitted",
        verdict: WhoseVerdict = "testsift",
    ) -> list[answers.Comparison]:
        """Each of `others` against one baseline. A summary's `p_value_adjusted` is corrected for their number."""
        sides = {"before": baseline, "after": listed(others), "systems": _definitions(systems)}
        return cast(list[answers.Comparison], self._ask("compare", out_of=out_of, verdict=verdict, **sides))

    def write_official(self, folder: Path, *, run: Names = ()) -> answers.Written:
        """Writes the files of the official harness, as `testsift grade --out` does."""
        return cast(answers.Written, self._ask("write_official", folder=absolute(folder), runs=listed(run)))

    def group_scores(
        self,
        by: Names,
        run: Names = (),
        *,
        out_of: Literal["submitted", "graded"] = "submitted",
        verdict: WhoseVerdict = "testsift",
    ) -> list[answers.GroupScore]:
        """The score and the failures of each value of these labels or columns, as `testsift grade --by` gives them."""
        answer = self._ask("group_scores", runs=listed(run), by=listed(by), out_of=out_of, verdict=verdict)
        return cast(list[answers.GroupScore], answer)

    def rewards(self, run: Names = (), *, by: Names = (), instance: str | None = None) -> answers.Rewards:
        """Whether the rewards at each task are mixed and why not, and the rewards that the logs contradict."""
        selection = {"runs": listed(run), "instance": instance}
        return cast(answers.Rewards, self._ask("rewards", selection=selection, by=listed(by)))

    def teaching_tasks(self, run: Names = (), *, by: Names = ()) -> list[dict[str, Any]]:
        """The rows that `testsift rewards --emit` writes: the tasks that are worth training on."""
        return cast(list[dict[str, Any]], self._ask("teaching_tasks", selection={"runs": listed(run)}, by=listed(by)))

    def failures(
        self,
        run: Names = (),
        *,
        by: Names = (),
        instance: str | None = None,
        phase: Literal["baseline", "gold", "candidate"] | None = None,
        limit: int | None = None,
        ungraded: bool = False,
    ) -> answers.Failures:
        """Why attempts fail. The arguments are the flags of `testsift failures`; by default every cluster is given."""
        selection = {"runs": listed(run), "instance": instance}
        answer = self._ask("failures", selection=selection, by=listed(by), phase=phase, limit=limit, ungraded=ungraded)
        return cast(answers.Failures, answer)

    def explain(self, target: Path, *, run: Names = (), excerpts: int = 3) -> list[answers.Explanation]:
        """Why each attempt that `target` names got its verdict.

        Args:
            target: An instance, a log or its folder, or the start of an attempt's id.
            run: Only the attempts of these runs.
            excerpts: The most unlike failures to quote the log for.
        """
        answer = self._ask("explain", target=os.fspath(target), runs=listed(run), excerpts=excerpts)
        return cast(list[answers.Explanation], answer)

    def prompt(self, target: Path, *, run: Names = (), budget: int = 8000) -> str:
        """The evidence on one attempt as plain text for a model, the most useful first, in at most `budget` bytes.

        Tokens, keys and passwords are masked.
        """
        return cast(str, self._ask("prompt", target=os.fspath(target), runs=listed(run), budget=budget))

    def transitions(
        self, *, before: str | None = None, after: str | None = None, instance: str | None = None
    ) -> list[answers.Transition]:
        """How each test changed between two runs, by default from the baseline attempts to the gold ones."""
        return cast(list[answers.Transition], self._ask("transitions", before=before, after=after, instance=instance))

    def derive_lists(
        self,
        *,
        before: str | None = None,
        after: str | None = None,
        names: Literal["auto", "id", "swebench"] = "auto",
        confidence: float = 0.95,
        failure_rate: float = 0.1,
    ) -> answers.DerivedLists:
        """Tasks whose two lists come from those transitions, as `testsift transitions --emit` writes them.

        By default, `names` are spelled as the task's official parser does if it has one, and otherwise as true ids.
        Its `decisions` count the runs that it takes to catch, with this `confidence`, a test of this `failure_rate`.
        """
        assurance = {"confidence": confidence, "failure_rate": failure_rate}
        answer = self._ask("derive_lists", before=before, after=after, names=names, assurance=assurance)
        return cast(answers.DerivedLists, answer)

    def flaky(self, *, instance: str | None = None) -> answers.Flakiness:
        """The tests that both pass and fail under one patch."""
        return cast(answers.Flakiness, self._ask("flaky", instance=instance))

    def stable_tasks(self) -> answers.StableTasks:
        """The dataset without the flaky tests that are at fault, as `testsift flaky --emit` writes it."""
        return cast(answers.StableTasks, self._ask("stable_tasks"))

    def audit(
        self,
        run: Names = (),
        *,
        kind: Names = (),
        instance: str | None = None,
        dataset: Names = (),
        harm: answers.Harm = "low",
    ) -> list[answers.Finding]:
        """Faults in the dataset, and logs not to be trusted, that do at least this much `harm`."""
        selection = {"runs": listed(run), "instance": instance}
        answer = self._ask("audit", selection=selection, kinds=listed(kind), datasets=listed(dataset), harm=harm)
        return cast(list[answers.Finding], answer)

    def mended_tasks(
        self, *, names: Literal["auto", "id", "swebench"] = "auto", dataset: Names = ()
    ) -> answers.MendedTasks:
        """The dataset with its names mended, and the changes, as `testsift audit --emit` gives them."""
        return cast(answers.MendedTasks, self._ask("mended_tasks", names=names, datasets=listed(dataset)))

    def diff(self, old: Path, new: Path, *, split: str | None = None) -> answers.DatasetDiff:
        """How two versions of a dataset differ, and which of this store's verdicts would flip."""
        return cast(answers.DatasetDiff, self._ask("diff", old=os.fspath(old), new=os.fspath(new), split=split))

    def _ask(self, question: str, *, verdict: WhoseVerdict = "testsift", **arguments: object) -> Any:
        text, stale = _native.ask(self._location, json.dumps({question: arguments}), verdict, self._memory_limit)
        _warn_if_stale(stale, stacklevel=4)
        answer = json.loads(text)
        for part in answer if question == "compare" else [answer]:
            for pair in part.get("evaluated_twice", ()) if isinstance(part, dict) else ():
                first, second = ("/".join(filter(None, name.values())) for name in pair["runs"])
                warnings.warn(f"{first} and {second} evaluate the same patches, and both count", stacklevel=3)
        return answer

    def __repr__(self) -> str:
        return f"testsift.open({self._location!r})"


def _definitions(systems: Mapping[str, Names] | None) -> list[str]:
    if any("=" in name or not runs for name, runs in (systems or {}).items()):
        raise ValueError("a system needs a name without `=`, and at least one run")
    return [f"{name}={run}" for name, runs in (systems or {}).items() for run in listed(runs)]


def _warn_if_stale(attempts: int, stacklevel: int) -> None:
    if attempts:
        problem = "some attempts were graded under an older dataset, rule or version"
        warnings.warn(f"{problem}; an ingest with no paths brings the store up to date", stacklevel=stacklevel)


def open(store: Path | None = None, *, memory_limit: int | None = None) -> Store:
    """Opens a store.

    Args:
        store: A folder or an `s3://` URL. By default `TESTSIFT_STORE`, or else `.testsift`.
        memory_limit: The bytes that a query may hold before it spills to disk, apart from its answer. By default 2 GiB.

    Raises:
        StoreError: There is no store there.
    """
    if memory_limit is not None and memory_limit < _LEAST_MEMORY:
        raise ValueError(f"memory_limit is in bytes, and at least {_LEAST_MEMORY}; it is {memory_limit}")
    location = locate(store)
    _native.check_store(location)
    return Store(location, memory_limit)
