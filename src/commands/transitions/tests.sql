-- A test of an instance, over all the completed attempts of `sides`.
WITH counted AS (
    SELECT
        slot, instance_id, is_after,
        sum(CASE WHEN is_after THEN 0 ELSE 1 END) OVER (PARTITION BY instance_id) AS befores,
        sum(CASE WHEN is_after THEN 1 ELSE 0 END) OVER (PARTITION BY instance_id) AS afters
    FROM sides
    WHERE completed
),
seen AS (
    SELECT a.*, r.test_id, r.status, r.retries, CAST(NULL AS TEXT) AS listed_in
    FROM counted a
    JOIN stored.results r ON r.slot = a.slot
    WHERE a.befores > 0 AND a.afters > 0
    UNION ALL
    -- With no baseline the lists stand in for one, and speak only of the tests that they name.
    SELECT a.*, coalesce(c.test_id, c.name), c.status, 0, c.test_group
    FROM counted a
    JOIN stored.checks c ON c.slot = a.slot
    WHERE $before IS NULL AND a.befores = 0 AND NOT (c.ok AND c.test_id IS NULL)
),
by_side AS (
    SELECT
        instance_id, test_id, is_after, min(listed_in) AS listed_in,
        CASE
            WHEN bool_and(status IN ('failed', 'error', 'missing')) THEN min(status)
            WHEN count(*) < max(CASE WHEN is_after THEN afters ELSE befores END) OR max(retries) > 0 THEN 'unstable'
            WHEN bool_and(status = 'skipped') OR bool_and(status IN ('passed', 'xfailed', 'xpassed')) THEN min(status)
            ELSE 'unstable'
        END AS status
    FROM seen
    GROUP BY instance_id, test_id, is_after
),
pairs AS (
    SELECT
        instance_id, test_id,
        CASE min(listed_in)
            WHEN 'FAIL_TO_PASS' THEN 'failed'
            WHEN 'PASS_TO_PASS' THEN 'passed'
            ELSE coalesce(min(status) FILTER (WHERE NOT is_after), 'missing')
        END AS status_before,
        coalesce(min(status) FILTER (WHERE is_after), 'missing') AS status_after,
        CASE WHEN min(listed_in) IS NULL THEN 'baseline' ELSE 'dataset' END AS basis
    FROM by_side
    GROUP BY instance_id, test_id
)
SELECT
    instance_id, test_id,
    nullif(status_before, 'unstable') AS status_before,
    nullif(status_after, 'unstable') AS status_after,
    CASE
        WHEN status_before = 'skipped' OR status_after = 'skipped' THEN 'SKIPPED'
        WHEN status_before = 'unstable' OR status_after = 'unstable' THEN 'UNSTABLE'
        ELSE CASE WHEN status_before IN ('passed', 'xfailed', 'xpassed') THEN 'PASS_TO_' ELSE 'FAIL_TO_' END
            || CASE WHEN status_after IN ('passed', 'xfailed', 'xpassed') THEN 'PASS' ELSE 'FAIL' END
    END AS transition,
    basis
FROM pairs
