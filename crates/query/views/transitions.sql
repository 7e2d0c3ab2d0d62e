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
-- * test_id: The test's true id, or the listed name if the log has no such test.
-- * status_before: A status, `missing` or `not_run`. Null if the baselines disagree, or it passed on a retry.
-- * status_after: A status, `missing` or `not_run`. Null if it passed on a retry.
-- * transition: `FAIL_TO_PASS`, `PASS_TO_PASS`, `FAIL_TO_FAIL` or `PASS_TO_FAIL`; `SKIPPED` if skipped on either side;
--   `UNSTABLE` if either status is null.
-- * basis: `baseline`, or `dataset` where the instance has no baseline log and its lists stand in for one.
WITH patched AS (
    SELECT slot, attempt_id, run, model, instance_id, phase, completed FROM stored.attempts WHERE phase <> 'baseline'
),
sides AS (
    SELECT slot AS comparison, slot, true AS is_after, completed FROM patched
    UNION ALL
    SELECT p.slot AS comparison, b.slot, false AS is_after, b.completed
    FROM baselines b
    JOIN patched p ON p.instance_id = b.instance_id
)
SELECT
    p.attempt_id, p.run, p.model, p.instance_id, p.phase,
    t.test_id, t.status_before, t.status_after, t.transition, t.basis
FROM patched p
JOIN ({rules/transitions.sql}) t ON t.comparison = p.slot
