-- A test that is flaky whatever the patch, with each class of exception that it then fails with.
--
-- It passes and fails in the reruns of one environment: under gold, under two different patches, or, unless it is a
-- FAIL_TO_PASS test, under a baseline. A store in which no reruns disagree has no result read.
--
-- A flip that `testsift rerun` brought about with another order, time zone or number of workers excuses no attempt, since
-- the harness holds those still.
WITH flipped AS (
    SELECT a.instance_id, a.phase, a.patch_key, t.test_id,
        array_agg(DISTINCT t.exception) FILTER (WHERE t.failed) AS exceptions,
        bool_or(t.test_group = 'FAIL_TO_PASS') AS must_be_fixed
    FROM unsteady_trials u
    JOIN completed_attempts a ON a.trial = u.trial
    JOIN (
        SELECT slot, test_id, status IN ('passed', 'xfailed', 'xpassed') AS passed, retries > 0 AS failed,
            CAST(NULL AS TEXT) AS exception, CAST(NULL AS TEXT) AS test_group
        FROM stored.results
        UNION ALL
        SELECT slot, test_id, false, true, coalesce(exception, ''), NULL FROM stored.failures WHERE kind <> 'collection'
        UNION ALL
        SELECT slot, test_id, false, false, NULL, test_group FROM stored.checks WHERE test_group = 'FAIL_TO_PASS'
    ) t ON t.slot = a.slot
    WHERE a.set_aside IS NOT TRUE
    GROUP BY a.instance_id, a.phase, a.patch_key, a.environment, t.test_id,
        CASE WHEN a.template IS NOT NULL THEN concat_ws(' ', a.template, a.time_zone, a.workers, a.sequence) END
    HAVING bool_or(t.passed) AND bool_or(t.failed)
)
SELECT instance_id, test_id, flatten(array_agg(exceptions)) AS exceptions
FROM flipped
GROUP BY instance_id, test_id
HAVING bool_or(phase = 'gold' OR phase = 'baseline' AND must_be_fixed IS NOT TRUE)
    OR min(patch_key) FILTER (WHERE phase = 'candidate') <> max(patch_key) FILTER (WHERE phase = 'candidate')
