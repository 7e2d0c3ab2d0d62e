# @generated from the row types in crates/analysis. Do not edit; run
# TESTSIFT_REGENERATE=1 cargo test --workspace --test cli python_types
"""The shapes of what a `Store` answers. Each is a plain `dict`, so a list of them makes a data frame.

The keys are those of the commands' `--format json`, and mean what the tables' columns of the same names mean.
Rates are from 0 to 1, and `_low` and `_high` are the ends of a 95% interval.
"""

from typing import Any, Literal, TypeAlias, TypedDict

OutOf: TypeAlias = Literal["submitted", "dataset", "graded"]
Spread: TypeAlias = Literal["mixed", "all_1", "all_0", "all_equal"]
Direction: TypeAlias = Literal["gained", "lost"]
ChangeMark: TypeAlias = Literal["undecided", "environment", "flaky_test", "same_patch"]
Shared: TypeAlias = Literal["cause", "diagnosis", "agent_saw", "category", "cluster"]
Reason: TypeAlias = Literal[
    "sound",
    "baseline_did_not_load",
    "no_logs",
    "no_baseline",
    "no_gold",
    "no_fail_to_pass",
    "no_parser",
    "parser_misreads",
    "baseline_stopped",
    "gold_not_resolved",
    "baseline_resolved",
]
Harm: TypeAlias = Literal["high", "medium", "low"]
DatasetChangeKind: TypeAlias = Literal[
    "verdict_flipped",
    "task_removed",
    "task_added",
    "name_removed",
    "name_added",
    "name_moved",
    "column_changed",
]


class Score(TypedDict):
    """A row of the table `scores`, with its rate out of the chosen denominator."""

    run: str
    """The batch of attempts."""
    model: str | None
    """Who wrote the patches, where the layout says."""
    attempts: int
    graded: int
    resolved: int
    swebench_resolved: int | None
    rate: float | None
    """`resolved` out of `denominator`."""
    rate_low: float | None
    """The low end of its 95% interval."""
    rate_high: float | None
    """The high end."""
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
    out_of: OutOf
    """What the rate is out of."""
    denominator: int
    """How many tries that makes."""
    outside: int
    """How many attempts were left out of the rate and of both counts of resolved, for being outside `dataset`."""
    by_harness: int
    undecided: int
    with_concern: int | None
    lacks_failures: bool
    stopped_early: int | None
    cost_usd: float | None
    cost_per_solve: float | None
    rate_without_concerns: float | None
    """`rate`, if the solves that have a concern do not count."""


class SystemScore(TypedDict):
    """A system's rates, from 0 to 1, each with the ends of its 95% interval. The unit is the task."""

    system: str
    """Its name."""
    runs: int
    """How many runs it has."""
    tasks: int
    """How many tasks the rates are over."""
    tries: int
    """How many tries it has at a task that none of its runs left out."""
    k: int
    """The number of tries that `pass_at_k` and `pass_all_k` are for. They are none if it is more than `tries`."""
    out_of: OutOf
    """Which tasks those are."""
    dataset: str | None
    """The dataset, if the rates are out of one."""
    pass_at_1: float | None
    """The chance that one try resolves a task."""
    pass_at_1_low: float | None
    """Its low end."""
    pass_at_1_high: float | None
    """Its high end."""
    pass_at_k: float | None
    """The chance that at least one of `k` tries does."""
    pass_at_k_low: float | None
    """Its low end."""
    pass_at_k_high: float | None
    """Its high end."""
    pass_all_k: float | None
    """The chance that all of `k` tries do: pass^k."""
    pass_all_k_low: float | None
    """Its low end."""
    pass_all_k_high: float | None
    """Its high end."""
    short_tasks: int
    """How many tasks have fewer than `k` tries. The tries that they lack count as failures."""
    outside: int
    """How many attempts were left out for being at tasks outside `dataset`."""
    by_harness: int
    """How many of its verdicts are the harness's own."""
    undecided: int
    """How many of its attempts are undecided. They count as tries that did not pass."""


class GroupScore(TypedDict):
    """A group's score, and how its other attempts failed. Every count is of attempts."""

    group: str | None
    """The values of `by`, joined by ` / `."""
    attempts: int
    """How many attempts the rate is out of."""
    tasks: int
    """How many tasks they are at."""
    resolved: int
    """How many are resolved."""
    rate: float
    """`resolved` out of `attempts`."""
    rate_low: float | None
    """The low end of its 95% interval, for which the task is the unit."""
    rate_high: float | None
    """The high end."""
    reward: float | None
    """The mean of the rewards that the harness or the rows gave."""
    by_harness: int
    """How many verdicts are the harness's own."""
    undecided: int
    """How many are undecided."""
    with_concern: int
    """How many of the resolved have a concern."""
    diagnoses: dict[str, int]
    """How many of the unresolved have each diagnosis, the commonest first."""
    by: dict[str, str | None]
    """The group's value in each column that was asked for."""


class RewardGroup(TypedDict):
    """The rollouts of one group at one task."""

    instance_id: str
    """The task."""
    group: str | None
    """The values of `by`, joined by ` / `."""
    attempts: int
    """How many attempts have a reward."""
    reward: float
    """Their mean reward."""
    rewards: Spread
    """How those compare."""
    reason: str | None
    """The likeliest reason that all are less than 1, or the noise that alone makes them differ. See the table
    `rewards`.
    """
    contradicted: int
    """How many of the rewards the logs contradict."""
    example: str | None
    """The id of an attempt with less than 1."""
    by: dict[str, str | None]
    """The group's value in each column that was asked for."""


class ContradictedReward(TypedDict):
    """A row of the table `rewards` that has a contradiction."""

    attempt_id: str
    run: str
    """The batch of attempts."""
    model: str | None
    """Who wrote the patches, where the layout says."""
    instance_id: str
    reward: float
    resolved: bool | None
    contradiction: str
    line: int | None


class Rewards(TypedDict):
    """What the rewards of some attempts can teach."""

    groups: list[RewardGroup]
    """By task, and then in the order of their values."""
    contradicted: list[ContradictedReward]
    """The rewards that the logs contradict."""


class ComparisonSummary(TypedDict):
    """The totals of a comparison. Rates and differences are shares, from 0 or -1 to 1."""

    before: str
    """The system to compare against."""
    after: str
    """The system whose gains and losses these are."""
    instances: int
    """How many tasks both have."""
    resolved_before: int
    """How many of those `before` resolves at least once."""
    resolved_after: int
    """The same for `after`."""
    gained: int
    """How many `after` resolves more often."""
    lost: int
    """How many it resolves less often."""
    p_value: float
    """The two-sided paired permutation test of the difference, which with one try a task is McNemar's exact test."""
    gained_unmarked: int
    """The gains that have no mark."""
    lost_unmarked: int
    """The losses that have no mark."""
    p_value_unmarked: float
    """The same test on those."""
    out_of: OutOf
    """Which tasks count."""
    rate_before: float
    """The pass@1 of `before` on the shared tasks."""
    rate_after: float
    """That of `after`."""
    difference: float
    """The second less the first."""
    difference_low: float | None
    """The low end of its 95% interval. This and the next three are none if every task differs by the same amount."""
    difference_high: float | None
    """The high end."""
    p_value_paired: float | None
    """The two-sided paired t-test, which goes with that interval."""
    detectable_difference: float | None
    """The smallest true difference that this many tasks would show at p < 0.05 four times in five."""
    several_tries: bool
    """Whether either system tried a shared task more than once."""
    only_before: int
    """How many tasks were left out because only `before` has them."""
    only_after: int
    """The same for `after`."""
    by_harness: int
    """How many verdicts of either system, at the shared tasks, are the harness's own."""
    undecided: int
    """How many of their attempts there are undecided. They count as tries that did not pass."""
    stopped_early_before: int | None
    """How many attempts of `before` there have an agent that was stopped early. None if nothing says how any
    stopped.
    """
    stopped_early_after: int | None
    """The same for `after`."""
    cost_per_solve_before: float | None
    """What `before` spent there for each task that it resolves, in US dollars, where costs are known."""
    cost_per_solve_after: float | None
    """The same for `after`."""
    p_value_adjusted: float
    """`p_value` after Holm's correction for all the systems that were compared with `before` at once."""


class Change(TypedDict):
    """A task that one system resolves more often than the other."""

    change: Direction
    """Which way it went."""
    instance_id: str
    """The task."""
    cause: str | None
    """The cause of `attempt_id`, or `not_submitted`."""
    mark: ChangeMark | None
    """Why the patches may not be what made the change."""
    attempt_id: str | None
    """An unresolved attempt on the worse side."""
    rate_before: float
    """The share of the tries of `before` that resolve it."""
    rate_after: float
    """The same for `after`."""


class RunName(TypedDict):
    """One run and model: what a score is of."""

    run: str
    """The batch of attempts."""
    model: str | None
    """Who wrote the patches, where the layout says."""


class EvaluatedTwice(TypedDict):
    """Two runs that hold the same patches, so that counting both counts each patch twice."""

    runs: list[RunName]
    """The two runs."""
    patches: int
    """How many patches they share."""


class VersionChange(TypedDict):
    """A package that has one version in the logs of one side and another in the other's, at the same tasks."""

    name: str
    """The package."""
    before: str
    """Its version on the first side."""
    after: str
    """Its version on the second."""
    instances: int
    """At how many tasks."""
    example: str
    """One of them."""


class TermChange(TypedDict):
    """A term that has one value on one side of a comparison and another on the other, at the same tasks."""

    name: str
    """The term: a name in the table `conditions`, `harness`, or `parser` for the runner whose output was read."""
    instances: int
    """At how many tasks it differs."""
    example: str
    """One of them."""
    before: str
    """Its value there on the first side."""
    after: str
    """Its value there on the second."""


class Comparison(TypedDict):
    """Two systems, task by task."""

    summary: ComparisonSummary
    """The totals and the tests."""
    changes: list[Change]
    """The gains, then the losses, each by instance."""
    evaluated_twice: list[EvaluatedTwice]
    """Runs of one system that are not independent tries."""
    version_changes: list[VersionChange]
    """Where the two sides' environments differ, at the same tasks."""
    term_changes: list[TermChange]
    """The recorded terms that differ, likewise."""


class Written(TypedDict):
    """The official files that were written."""

    reports: int
    """How many `report.json` files it wrote."""
    ours_alone: int
    """How many graded attempts have none, because the official grader's verdict on them is unknown."""
    summaries: list[str]
    """The summary of each run that has only official verdicts."""
    manifest: str
    """The terms of the scores."""


class FailureCount(TypedDict):
    """The attempts of one group that share a cause, a diagnosis, a category or a signature."""

    group: str | None
    """The values of `by`, joined by ` / `."""
    kind: Shared
    """What they share."""
    name: str
    """The cause, diagnosis, value of `agent_saw`, category or signature."""
    category: str | None
    """The category, of a category or a cluster."""
    attempts: int
    """How many attempts there are."""
    instances: int
    """How many instances they are at."""
    patch: int | None
    """For a cause or a diagnosis, how many of them are the patch's fault."""
    environment: int | None
    """The environment's."""
    dataset: int | None
    """The dataset's."""
    unknown: int | None
    """Nobody knows whose."""
    example: str
    """The id of one of them."""
    by: dict[str, str | None]
    """The group's value in each column that was asked for."""


class Failures(TypedDict):
    """The counts of one population of attempts."""

    counts: list[FailureCount]
    """By group: causes, diagnoses, what agents saw, categories and then clusters, each commonest first."""
    ungraded: bool
    """Whether the population is the attempts without a verdict, and not the unresolved ones."""
    left_out: int
    """How many attempts were left out for having no verdict."""
    evaluated_twice: list[EvaluatedTwice]
    """Runs that hold the same patches and are counted together."""


class UnmetName(TypedDict):
    """A row of `checks`."""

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
    """Its file."""
    text: str
    """Its `@@` line and the lines below that. Of a long one, those around the failing line."""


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
    """The hunk of the patch that `location` is in."""
    agent_saw: str | None


class Mark(TypedDict):
    """A line to point at."""

    line: int
    """From 1."""
    label: str
    """What it shows."""


class _OptionalExcerpt(TypedDict, total=False):
    file: str | None
    """Where several files were read as one log, the one that these lines are in, unless that is the attempt's
    `path`.
    """


class Excerpt(_OptionalExcerpt):
    """Adjacent lines, with the marks that fall on them."""

    first: int
    """The number of the first line, in its own file."""
    lines: list[str]
    """The lines, each cut to a few hundred bytes."""
    marks: list[Mark]
    """The lines to point at."""


class AgentTestRun(TypedDict):
    """A command in which an agent ran tests."""

    step: int
    """The agent's turn, from 1."""
    command: str
    """The command line."""
    exit_code: int | None
    """Its exit code."""
    passed: int
    """How many tests its output names as passing."""
    failed: int
    """How many it names as failing."""
    first_failed: str | None
    """One of those."""


class Concern(TypedDict):
    """A row of `findings` that speaks against an attempt's pass."""

    kind: str
    name: str
    detail: str
    evidence: str | None
    line: int | None
    patch_line: int | None
    step: int | None


class Explanation(TypedDict):
    """An attempt's verdict, with all that decided it."""

    attempt_id: str
    path: str
    run: str
    """The batch of attempts."""
    model: str | None
    """Who wrote the patches, where the layout says."""
    instance_id: str | None
    problem: str | None
    missing_flag: str | None
    published_resolved: bool | None
    resolved: bool | None
    decided_by: str | None
    swebench_resolved: bool | None
    disagreement: str | None
    published_disagreement: str | None
    """Why `resolved` is not `published_resolved`."""
    contradiction: str | None
    """What speaks against its passes."""
    outcome: str | None
    cause: str | None
    blame: str | None
    diagnosis: str | None
    blame_by_log: str | None
    """Before the other attempts at the instance are taken into account."""
    line: int | None
    evidence: str | None
    f2p_passed: int | None
    f2p_total: int | None
    p2p_passed: int | None
    p2p_total: int | None
    headline: str | None
    """What went wrong, in one line."""
    apply_errors: list[str]
    """What git or `patch` said of a patch that did not apply."""
    unmet: list[UnmetName]
    """The listed names that did not pass."""
    failures: list[DecidingFailure]
    """The failures that decide, the most telling first."""
    flaky_tests: list[str]
    """Those of the unmet tests that are known to be flaky."""
    excerpts: list[Excerpt]
    """The lines of the log that decide, the most telling first."""
    blame_reason: str | None
    """Why the blame is not the patch's."""
    diagnosis_detail: str | None
    """Where gold differs, for a diagnosis that sets the patch against it."""
    concern: str | None
    """The first kind that speaks against its pass, if it is resolved."""
    agent: str | None
    agent_status: str | None
    stop_reason: str | None
    steps: int | None
    cost_usd: float | None
    trajectory: str | None
    test_runs: list[AgentTestRun]
    """The commands in which the agent ran tests, in order."""
    concerns: list[Concern]
    """What was seen that speaks against a pass."""


class Transition(TypedDict):
    """A test of an instance. The fields mean what the columns of the table `transitions` mean."""

    instance_id: str
    test_id: str
    status_before: str | None
    status_after: str | None
    transition: str
    basis: str
    volatile: bool
    did_not_load: bool


class Decision(TypedDict):
    """What became of a task."""

    instance_id: str
    """The task."""
    kept: bool
    """Whether it is among the derived tasks."""
    reason: Reason
    """Why, for programs."""
    why: str
    """Why, in words, with what was left out of its lists and any way out."""
    fail_to_pass: int
    """How many FAIL_TO_PASS names it got."""
    pass_to_pass: int
    """How many PASS_TO_PASS names it got."""
    runs_before: int
    """How many runs from before the patch were used."""
    runs_after: int
    """How many from after it."""
    more_runs_before: int | None
    """How many more from before it would give the `Assurance`. None for a dropped task."""
    more_runs_after: int | None
    """How many more from after it."""
    names_lost: int
    """How many of its tests the official spelling left out, merged with another, or moved to PASS_TO_PASS."""
    not_loaded: int
    """How many of its FAIL_TO_PASS names fail before the patch only because their file does not load."""


class DerivedLists(TypedDict):
    """Tasks whose lists come from the logs, and what was left out of them."""

    tasks: list[dict[str, Any]]
    """The tasks, with the other columns of any stored dataset."""
    decisions: list[Decision]
    """What became of each task that a log or a dataset has, by instance."""
    unpaired: list[str]
    """The instances that lack a completed attempt on one side."""
    no_parser: list[str]
    """Those whose official parser is not reproduced, so that its spelling is unknown."""
    no_fail_to_pass: list[str]
    """Those with no FAIL_TO_PASS test."""
    unspelled: int
    """How many tests the official parser misses, or takes for a failing one."""
    unofficial: list[str]
    """The instances with a true id that their official parser does not know, so that it would fail gold."""
    unstable: int
    """How many tests are unstable."""
    volatile: int
    """How many have an id that changes from run to run."""
    misgraded: list[str]
    """The instances whose own logs are graded wrongly by the lists that come from them."""


class FlakyTest(TypedDict):
    """A row of `flaky_faults`, and the 95% interval of its failure rate."""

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
    reproduce: str | None


class Reruns(TypedDict):
    """The strength of the evidence."""

    instances: int
    """Instances with a completed attempt."""
    rerun: int
    """Those with a rerun."""
    most: int
    """The most runs of any one patch."""
    missed: float
    """Among instances with a rerun, the mean chance of missing a test that fails one run in ten."""


class Flakiness(TypedDict):
    """The flaky tests, and how much the reruns could have shown."""

    tests: list[FlakyTest]
    """Listed tests first, then by instance and test."""
    reruns: Reruns
    """The strength of the evidence."""


class StableTasks(TypedDict):
    """A dataset with no name whose flakiness is the test's fault."""

    tasks: list[dict[str, Any]]
    """The tasks, with all their columns."""
    removed: int
    """How many names were taken from their lists."""
    emptied: list[str]
    """The instances left out because every FAIL_TO_PASS test is flaky."""


class ListChange(TypedDict):
    """A name that was taken out of a list, and a test that took its place, if any did."""

    instance_id: str
    """The task."""
    test_group: str
    """The list."""
    change: str
    """`renamed` or `removed`."""
    reason: str
    """`flaky`, `repeated`, `unofficial_name`, or the kind of finding."""
    name: str
    """The name as it was."""
    new_name: str | None
    """The true id, or the official name, of a test that it stood for."""


class MendedTasks(TypedDict):
    """A dataset with mended lists."""

    tasks: list[dict[str, Any]]
    """The tasks, with all their columns."""
    changes: list[ListChange]
    """What was done to their lists."""
    emptied: list[str]
    """The instances left out because no FAIL_TO_PASS name remains."""
    unmended: list[str]
    """The instances with a cut or docstring name that stays, for want of a gold log that has its test."""
    unresolved: list[str]
    """Those whose gold log does not resolve the mended task."""
    unofficial: list[str]
    """Those whose gold log the official grader resolved, and does not with the true ids."""


class Finding(TypedDict):
    """A row of `findings`, and its harm."""

    kind: str
    instance_id: str | None
    name: str | None
    detail: str | None
    run: str | None
    model: str | None
    attempt_id: str | None
    path: str | None
    line: int | None
    harm: Harm
    evidence: str | None
    patch_line: int | None
    step: int | None
    caveat: str | None


class DatasetChange(TypedDict):
    """One difference between two versions of a dataset."""

    change: DatasetChangeKind
    """What changed."""
    instance_id: str
    """The task."""
    name: str | None
    """The listed name or the column. For a verdict, a name that explains the flip."""
    old: str | None
    """The name's list in the old version, or the verdict under it: `resolved`, `unresolved` or `undecided`."""
    new: str | None
    """The same in the new version."""
    run: str | None
    """The run of the attempt whose verdict flips."""
    model: str | None
    """Its model."""
    attempt_id: str | None
    """The attempt."""
    path: str | None
    """Its log."""
    line: int | None
    """The line of the log that decides the name."""


class DatasetDiff(TypedDict):
    """How two versions of a dataset differ."""

    changes: list[DatasetChange]
    """The differences, by kind and then by task."""
    old_tasks: int
    """How many tasks the old version has."""
    new_tasks: int
    """How many the new one has."""
    regraded_tasks: int
    """How many tasks of both are graded in another way."""
    regraded_attempts: int | None
    """How many stored attempts are at those tasks. None if there is no store."""
    warnings: list[str]
    """What may not be meant in either version."""
