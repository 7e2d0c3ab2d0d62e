-- A test in an attempt that is not a baseline, set against the same test before the patch.
--
-- `passed`, `xfailed` and `xpassed` count as passing, and an absent test as failing. A test that `xfail(run=False)` kept
-- from running is `skipped`. Where the instance has no baseline log, only the listed tests have a row.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * phase
-- * test_id: The test's true id, or the listed name if the log has no such test. A volatile id has `<address>`, `<time>`,
--   `<uuid>`, `<hex>` or `<path>` in place of what varies.
-- * status_before: A status, `missing` or `not_run`; `error` if its file did not load and stopped the run. Null if the baselines disagree, or it passed on a retry.
-- * status_after: A status, `missing` or `not_run`. Null if it passed on a retry.
-- * transition: `FAIL_TO_PASS`, `PASS_TO_PASS`, `FAIL_TO_FAIL` or `PASS_TO_FAIL`; `SKIPPED` if skipped on either side;
--   `UNSTABLE` if either status is null; `UNKNOWN` if the baseline stopped before it.
-- * basis: `baseline`, or `dataset` where the instance has no baseline log and its lists stand in for one.
-- * volatile: Whether its id changes from run to run, so that no list can name it.
WITH patched AS (
    SELECT
        a.slot, a.attempt_id, a.run, a.model, a.instance_id, a.phase, a.completed,
        b.completed AS completed_before, b.unloaded
    FROM (SELECT instance_id, completed, max(unloaded) AS unloaded FROM baselines GROUP BY 1, 2) b
    RIGHT JOIN stored.attempts a ON a.instance_id = b.instance_id
    WHERE a.phase <> 'baseline'
),
compared AS (SELECT * FROM patched WHERE completed_before IS NOT NULL),
before_patch AS (
    SELECT instance_id, test_id AS test_before, volatile, {rules/steady_status.sql} AS status_before
    FROM baselines b
    JOIN paired_results r ON r.slot = b.slot
    GROUP BY instance_id, test_id, volatile
),
-- Stacked and grouped, where a join would have to hold every attempt's tests in memory.
gone AS (
    SELECT slot, instance_id, completed, test_id, bool_or(volatile) AS volatile, min(status_before) AS status_before
    FROM (
        SELECT p.slot, p.instance_id, p.completed, b.test_before AS test_id, b.volatile, b.status_before, false AS ran
        FROM compared p
        JOIN before_patch b ON b.instance_id = p.instance_id
        UNION ALL
        SELECT p.slot, p.instance_id, p.completed, r.test_id, r.volatile, NULL, true
        FROM compared p
        JOIN paired_results r ON r.slot = p.slot
    )
    GROUP BY slot, instance_id, completed, test_id
    HAVING NOT bool_or(ran)
),
-- Three parts, so that a condition on `status_after` reaches the scans, or rules a part out.
pairs AS (
    SELECT
        attempt_id, run, model, p.instance_id, phase, test_id,
        CASE WHEN test_before IS NULL THEN {rules/absent_before.sql} ELSE status_before END AS status_before,
        CASE WHEN retries = 0 OR status IN ('failed', 'error') THEN status END AS status_after,
        'baseline' AS basis, p.volatile
    FROM before_patch b
    RIGHT JOIN (
        SELECT p.*, r.test_id, r.status, r.retries, r.volatile FROM compared p JOIN paired_results r ON r.slot = p.slot
    ) p ON p.instance_id = b.instance_id AND p.test_id = b.test_before
    UNION ALL
    SELECT
        a.attempt_id, a.run, a.model, g.instance_id, a.phase, g.test_id,
        g.status_before, CASE WHEN g.completed THEN 'missing' ELSE 'not_run' END, 'baseline', g.volatile
    FROM stored.attempts a
    JOIN gone g ON g.slot = a.slot
    UNION ALL
    SELECT
        p.attempt_id, p.run, p.model, p.instance_id, p.phase, t.test_id,
        t.status_before, CASE WHEN t.retries = 0 THEN t.status END, 'dataset', t.volatile
    FROM patched p
    JOIN listed_results t ON t.slot = p.slot
    WHERE p.completed_before IS NULL
)
SELECT
    attempt_id, run, model, instance_id, phase, test_id, status_before, status_after,
    {rules/transition.sql} AS transition, basis, volatile
FROM pairs
