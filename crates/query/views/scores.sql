-- A run and model, with its two scores.
--
-- Every count is of attempts, so an instance that was tried twice counts twice.
--
-- * run
-- * model
-- * attempts: How many attempts it has.
-- * graded: How many of `submitted` were tested: they left a log, or a verdict whose log was not kept.
-- * resolved: How many are resolved.
-- * swebench_resolved: How many swebench 5.0.2 calls resolved. Null unless its parser is reproduced for them all.
-- * rate: `resolved` out of `submitted`, from 0 to 1. Null where `lacks_failures`.
-- * dataset: The dataset that has most of its instances; of several, the smallest.
-- * tasks: How many tasks that dataset has.
-- * missing: How many of those it has no attempt at.
-- * empty: How many attempts have an empty patch.
-- * errors: How many others have the outcome `not_run`: the patch did not apply, the run broke down, or it left no log.
-- * repeated: How many attempts are at an instance that another already tried.
-- * disagreements: How many have two verdicts that differ.
-- * published_differs: How many came with a `report.json` that says otherwise than the official grader now does.
-- * submitted: How many are in `verdicts`, with the undecided and those that left no log, such as empty patches.
--   This is the denominator of `rate`.
-- * published: How many came with a verdict of their own harness.
-- * published_resolved: How many of those the harness calls resolved.
-- * by_harness: How many verdicts are the harness's own, which no log confirms.
-- * undecided: How many of `submitted` nobody can tell the verdict of.
-- * with_concern: How many resolved attempts have a `concern`, and so may not have earned their pass.
-- * lacks_failures: Whether the run's files leave out the tasks that failed, as a leaderboard's `results.json` does,
--   and no predictions or dataset named them.
-- * stopped_early: How many of `submitted` have an agent that was stopped before it finished. Null if nothing says
--   how any stopped.
-- * cost_usd: What the attempts cost, as far as that is known.
-- * cost_per_solve: That, over how many of the attempts with a cost are resolved.
WITH totals AS (
    SELECT
        run, model,
        count(*) AS attempts,
        count(lists_from) AS submitted,
        count(lists_from) FILTER (WHERE has_log) AS graded,
        count(*) FILTER (WHERE resolved) AS resolved,
        count(swebench_resolved) FILTER (WHERE has_log) AS reproduced,
        count(swebench_resolved) AS official,
        count(*) FILTER (WHERE swebench_resolved) AS swebench_resolved,
        count(*) FILTER (WHERE patch_digest = 'empty') AS empty,
        count(*) FILTER (WHERE outcome = 'not_run' AND patch_digest IS DISTINCT FROM 'empty') AS errors,
        count(instance_id) - count(DISTINCT instance_id) AS repeated,
        count(*) FILTER (WHERE resolved <> swebench_resolved) AS disagreements,
        count(*) FILTER (WHERE published_resolved <> coalesce(swebench_resolved, resolved)) AS published_differs,
        count(published_resolved) AS published,
        count(*) FILTER (WHERE published_resolved) AS published_resolved,
        count(*) FILTER (WHERE decided_by = 'harness') AS by_harness,
        count(lists_from) - count(resolved) AS undecided,
        count(concern) AS with_concern,
        coalesce(bool_or(lacks_failures), false) AS lacks_failures,
        {rules/spending.sql}
    FROM scored_attempts
    GROUP BY run, model
),
coverage AS (
    SELECT
        run, model, dataset, tasks, tasks - tried AS missing,
        row_number() OVER (PARTITION BY run, model ORDER BY tried DESC, tasks, dataset) AS place
    FROM (
        SELECT a.run, a.model, m.dataset, m.tasks, count(DISTINCT a.instance_id) AS tried
        FROM dataset_tasks m
        JOIN stored.attempts a ON a.instance_id = m.instance_id
        GROUP BY a.run, a.model, m.dataset, m.tasks
    )
)
SELECT
    t.run, t.model, t.attempts, t.graded, t.resolved,
    CASE WHEN t.reproduced = t.graded AND t.official > 0 THEN t.swebench_resolved END AS swebench_resolved,
    CASE WHEN NOT t.lacks_failures THEN CAST(t.resolved AS DOUBLE) / nullif(t.submitted, 0) END AS rate,
    c.dataset, c.tasks, c.missing, t.empty, t.errors, t.repeated, t.disagreements, t.published_differs,
    t.submitted, t.published, t.published_resolved, t.by_harness, t.undecided, t.with_concern,
    t.lacks_failures, t.stopped_early, t.cost_usd, t.cost_per_solve
FROM totals t
LEFT JOIN coverage c ON c.run = t.run AND (c.model IS NOT DISTINCT FROM t.model) AND c.place = 1
