-- A test in an attempt that is not a baseline, set against the same test before the patch.
--
-- `passed`, `xfailed` and `xpassed` count as passing, and an absent test as failing. Where the instance has no baseline
-- log, only the listed tests have a row.
--
-- * attempt_id
-- * run
-- * model
-- * instance_id
-- * phase
-- * test_id: The test's true id, or the listed name if the log has no such test.
-- * status_before: A status, `missing` or `not_run`. Null if the baselines disagree.
-- * status_after: A status, `missing` or `not_run`.
-- * transition: `FAIL_TO_PASS`, `PASS_TO_PASS`, `FAIL_TO_FAIL` or `PASS_TO_FAIL`; `SKIPPED` if skipped on either side;
--   `UNSTABLE` if the baselines disagree.
-- * basis: `baseline`, or `dataset` where the instance has no baseline log and its lists stand in for one.
WITH patched AS (
    SELECT a.slot, a.attempt_id, a.run, a.model, a.instance_id, a.phase, a.completed, b.completed AS baseline_completed
    FROM (SELECT DISTINCT instance_id, completed FROM baselines) b
    RIGHT JOIN stored.attempts a ON a.instance_id = b.instance_id
    WHERE a.phase <> 'baseline'
),
before_patch AS (
    SELECT
        b.instance_id,
        r.test_id,
        CASE
            WHEN count(*) FILTER (WHERE r.status NOT IN ('failed', 'error')) = 0 THEN min(r.status)
            WHEN count(*) FILTER (WHERE r.status = 'skipped') = max(b.baselines) THEN 'skipped'
            WHEN count(*) FILTER (WHERE r.status IN ('passed', 'xfailed', 'xpassed')) = max(b.baselines)
                THEN min(r.status)
            ELSE 'unstable'
        END AS status
    FROM baselines b
    JOIN stored.results r ON r.slot = b.slot
    GROUP BY b.instance_id, r.test_id
),
-- Stacked and grouped, where a full join would have to hold one side in memory.
sides AS (
    SELECT p.slot, t.test_id, t.status AS status_before, CAST(NULL AS TEXT) AS status_after
    FROM patched p
    JOIN before_patch t ON t.instance_id = p.instance_id
    UNION ALL
    SELECT p.slot, r.test_id, NULL, r.status
    FROM patched p
    JOIN stored.results r ON r.slot = p.slot
    WHERE p.baseline_completed IS NOT NULL
    UNION ALL
    SELECT p.slot, coalesce(c.test_id, c.name), CASE c.test_group WHEN 'FAIL_TO_PASS' THEN 'failed' ELSE 'passed' END, c.status
    FROM patched p
    JOIN stored.checks c ON c.slot = p.slot
    -- A name that is ok without a test is one that grading ignores.
    WHERE p.baseline_completed IS NULL AND NOT (c.ok AND c.test_id IS NULL)
),
pairs AS (
    SELECT
        p.attempt_id, p.run, p.model, p.instance_id, p.phase, s.test_id, p.baseline_completed,
        coalesce(s.status_before, CASE WHEN p.baseline_completed THEN 'missing' ELSE 'not_run' END) AS status_before,
        coalesce(s.status_after, CASE WHEN p.completed THEN 'missing' ELSE 'not_run' END) AS status_after
    FROM patched p
    JOIN (
        SELECT slot, test_id, min(status_before) AS status_before, min(status_after) AS status_after
        FROM sides
        GROUP BY slot, test_id
    ) s ON s.slot = p.slot
)
SELECT
    attempt_id, run, model, instance_id, phase, test_id,
    nullif(status_before, 'unstable') AS status_before,
    status_after,
    CASE
        WHEN status_before = 'skipped' OR status_after = 'skipped' THEN 'SKIPPED'
        WHEN status_before = 'unstable' THEN 'UNSTABLE'
        ELSE CASE WHEN status_before IN ('passed', 'xfailed', 'xpassed') THEN 'PASS_TO_' ELSE 'FAIL_TO_' END
            || CASE WHEN status_after IN ('passed', 'xfailed', 'xpassed') THEN 'PASS' ELSE 'FAIL' END
    END AS transition,
    CASE WHEN baseline_completed IS NULL THEN 'dataset' ELSE 'baseline' END AS basis
FROM pairs
