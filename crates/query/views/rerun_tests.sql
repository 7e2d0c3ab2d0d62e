-- A test in a group of reruns: the one definition behind `flakiness` and `flaky_tests`.
SELECT *, passes > 0 AND (failures > 0 OR retries > 0) AS flaky
FROM (
    SELECT
        a.rerun_group, a.unsteady, a.instance_id, a.patch_digest, a.phase, t.test_id,
        min(t.test_group) AS test_group,
        count(t.status) AS runs,
        count(*) FILTER (WHERE t.status IN ('passed', 'xfailed', 'xpassed')) AS passes,
        count(*) FILTER (WHERE t.status IN ('failed', 'error')) AS failures,
        sum(t.retries) AS retries,
        sum(a.mark) FILTER (WHERE t.status IN ('passed', 'xfailed', 'xpassed')) AS passed_in,
        sum(a.mark) FILTER (WHERE t.status IN ('failed', 'error') OR t.retries > 0) AS failed_in
    FROM rerun_attempts a
    -- Stacked and grouped, where a join of the two would have to hold one in memory.
    JOIN (
        SELECT slot, test_id, status, retries, CAST(NULL AS TEXT) AS test_group FROM stored.results
        UNION ALL
        SELECT slot, test_id, NULL, NULL, test_group FROM stored.checks
    ) t ON t.slot = a.slot
    WHERE a.reruns > 1 OR a.unsteady
    GROUP BY a.rerun_group, a.unsteady, a.instance_id, a.patch_digest, a.phase, t.test_id
)
