"""The shapes of what a `Store` answers. Each is a plain `dict`, so a list of them makes a data frame.

The keys are those of the commands' `--format json`, and mean what the tables' columns of the same names mean.
Rates are from 0 to 1, and `_low` and `_high` are the ends of a 95% interval.
"""

from typing import Any, Literal, TypeAlias, TypedDict

OutOf: TypeAlias = Literal["submitted", "dataset", "graded"]


class RunName(TypedDict):
    """One run and model."""

    run: str
    model: str | None


class EvaluatedTwice(TypedDict):
    """Two runs that hold the same patches, and how many."""

    runs: list[RunName]
    patches: int


class Score(RunName):
    """A row of `scores`. `rate` is `resolved` out of `denominator`, which `out_of` chose."""

    attempts: int
    graded: int
    resolved: int
    swebench_resolved: int | None
    rate: float | None
    rate_low: float | None
    rate_high: float | None
    dataset: str | None
    tasks: int | None
    missing: int | None
    empty: int
    errors: int
    repeated: int
    disagreements: int
    published_differs: int
    submitted: int
    published: int
    published_resolved: int
    by_harness: int
    undecided: int
    with_concern: int | None
    lacks_failures: bool
    out_of: OutOf
    denominator: int
    outside: int


class SystemScore(TypedDict):
    """A system's pass@1, pass@k and pass^k. The last two are `None` if `k` is more than its `tries` at a task."""

    system: str
    runs: int
    tasks: int
    tries: int
    k: int
    out_of: OutOf
    dataset: str | None
    pass_at_1: float | None
    pass_at_1_low: float | None
    pass_at_1_high: float | None
    pass_at_k: float | None
    pass_at_k_low: float | None
    pass_at_k_high: float | None
    pass_all_k: float | None
    pass_all_k_low: float | None
    pass_all_k_high: float | None
    short_tasks: int
    outside: int
    by_harness: int
    undecided: int


class ComparisonSummary(TypedDict):
    """The totals and the tests of a comparison. `difference` is `rate_after` less `rate_before`."""

    before: str
    after: str
    instances: int
    resolved_before: int
    resolved_after: int
    gained: int
    lost: int
    p_value: float
    gained_unmarked: int
    lost_unmarked: int
    p_value_unmarked: float
    out_of: OutOf
    rate_before: float
    rate_after: float
    difference: float
    difference_low: float | None
    difference_high: float | None
    p_value_paired: float | None
    detectable_difference: float | None
    several_tries: bool
    only_before: int
    only_after: int
    by_harness: int
    undecided: int


class Change(TypedDict):
    """A task that one side resolves more often, with an unresolved attempt of the other."""

    change: Literal["gained", "lost"]
    instance_id: str
    cause: str | None
    mark: str | None
    attempt_id: str | None
    rate_before: float
    rate_after: float


class VersionChange(TypedDict):
    """A package that has another version on each side, at the same tasks."""

    name: str
    before: str
    after: str
    instances: int
    example: str


class Comparison(TypedDict):
    """Two runs or systems, task by task."""

    summary: ComparisonSummary
    changes: list[Change]
    evaluated_twice: list[EvaluatedTwice]
    version_changes: list[VersionChange]


class Written(TypedDict):
    """The official files written. `ours_alone` counts the attempts that have no official verdict."""

    reports: int
    ours_alone: int
    summaries: list[str]
    manifest: str


class FailureCount(TypedDict):
    """The attempts of one group that share a cause or a diagnosis, each counted by blame, or a kind of failure."""

    group: str | None
    kind: Literal["cause", "diagnosis", "category", "cluster"]
    name: str
    category: str | None
    attempts: int
    instances: int
    patch: int | None
    environment: int | None
    dataset: int | None
    unknown: int | None
    example: str
    by: dict[str, str | None]


class Failures(TypedDict):
    """Counts of the unresolved attempts, with `left_out` that have no verdict; or, if `ungraded`, of those."""

    counts: list[FailureCount]
    ungraded: bool
    left_out: int
    evaluated_twice: list[EvaluatedTwice]


class UnmetName(TypedDict):
    """A row of `checks` that is not ok."""

    test_group: str
    name: str
    test_id: str | None
    status: str
    ok: bool
    swebench_ok: bool | None
    line: int | None


class PatchHunk(TypedDict):
    """The hunk of a patch in which a traceback ends."""

    file: str
    text: str


class DecidingFailure(TypedDict):
    """A row of `deciding_failures`."""

    test_id: str | None
    kind: str
    exception: str | None
    message: str | None
    signature: str | None
    location: str | None
    line: int
    source: str | None
    detail: str | None
    in_patch: bool | None
    hunk: PatchHunk | None


class Mark(TypedDict):
    """A line of a log to point at, from 1."""

    line: int
    label: str


class Excerpt(TypedDict):
    """Adjacent lines of a log, starting at line `first`."""

    first: int
    lines: list[str]
    marks: list[Mark]


class Explanation(RunName):
    """An attempt's verdict, with all that decided it. `blame_by_log` is its blame before others are weighed."""

    attempt_id: str
    path: str
    instance_id: str | None
    problem: str | None
    missing_flag: str | None
    published_resolved: bool | None
    resolved: bool | None
    decided_by: str | None
    swebench_resolved: bool | None
    disagreement: str | None
    published_disagreement: str | None
    contradiction: str | None
    outcome: str | None
    cause: str | None
    blame: str | None
    diagnosis: str | None
    blame_by_log: str | None
    line: int | None
    evidence: str | None
    f2p_passed: int | None
    f2p_total: int | None
    p2p_passed: int | None
    p2p_total: int | None
    headline: str | None
    apply_errors: list[str]
    unmet: list[UnmetName]
    failures: list[DecidingFailure]
    flaky_tests: list[str]
    excerpts: list[Excerpt]


class Transition(TypedDict):
    """A test of an instance, over all the completed attempts on each side."""

    instance_id: str
    test_id: str
    status_before: str | None
    status_after: str | None
    transition: str
    basis: str
    volatile: bool


class Decision(TypedDict):
    """Whether a task is kept and why, how many names it got, and how many runs it has and still needs on each side."""

    instance_id: str
    kept: bool
    reason: str
    why: str
    names_lost: int
    fail_to_pass: int
    pass_to_pass: int
    runs_before: int
    runs_after: int
    more_runs_before: int | None
    more_runs_after: int | None


class DerivedLists(TypedDict):
    """Dataset rows whose lists come from the logs; then the instances, and the counts of tests, that were left out."""

    tasks: list[dict[str, Any]]
    decisions: list[Decision]
    unpaired: list[str]
    no_parser: list[str]
    no_fail_to_pass: list[str]
    unspelled: int
    unofficial: list[str]
    unstable: int
    volatile: int


class FlakyTest(TypedDict):
    """A row of `flaky_faults`, with the interval of its failure rate."""

    instance_id: str | None
    test_id: str
    test_group: str | None
    fault: str
    phase: str
    patch_digest: str | None
    runs: int
    passes: int
    failures: int
    retries: int
    failure_rate_low: float
    failure_rate_high: float
    flipped_together: int
    exception: str | None
    message: str | None
    attempt_id: str
    path: str
    line: int
    reason: str
    culprit: str | None
    suspect: str | None
    suspect_role: str | None
    seed: str | None


class Reruns(TypedDict):
    """`rerun` of `instances` had a patch run up to `most` times. A test that fails one run in ten is `missed`."""

    instances: int
    rerun: int
    most: int
    missed: float


class Flakiness(TypedDict):
    """The flaky tests, and how much the reruns could have shown."""

    tests: list[FlakyTest]
    reruns: Reruns


class StableTasks(TypedDict):
    """Dataset rows with `removed` flaky names taken out, and without the instances that this `emptied`."""

    tasks: list[dict[str, Any]]
    removed: int
    emptied: list[str]


class ListChange(TypedDict):
    """A name that was `renamed` to a true id or to its official spelling, or `removed`."""

    instance_id: str
    test_group: str
    change: str
    reason: str
    name: str
    new_name: str | None


class MendedTasks(TypedDict):
    """Dataset rows with mended lists, the changes, and the instances that `testsift audit --emit` warns of."""

    tasks: list[dict[str, Any]]
    changes: list[ListChange]
    emptied: list[str]
    unmended: list[str]
    unresolved: list[str]
    unofficial: list[str]


class Finding(TypedDict):
    """A row of `findings`, and the `harm` of its kind."""

    harm: Literal["high", "medium", "low"]
    kind: str
    instance_id: str | None
    name: str | None
    detail: str | None
    attempt_id: str | None
    run: str | None
    model: str | None
    path: str | None
    line: int | None
