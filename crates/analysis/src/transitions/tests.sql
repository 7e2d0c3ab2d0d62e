-- How each test changed at each instance, over the attempts in `sides`, whose `is_after` tells the two apart.
WITH comparisons AS (
    SELECT a.instance_id, a.afters, b.completed_before, b.whole_runs, b.unloaded, b.unfinished, b.finished
    FROM (SELECT instance_id, {rules/reach_before.sql} FROM sides WHERE NOT is_after GROUP BY 1) b
    RIGHT JOIN (SELECT instance_id, count(*) AS afters FROM sides WHERE is_after GROUP BY 1) a
        ON a.instance_id = b.instance_id
),
counted AS (
    SELECT
        s.instance_id, s.slot, s.is_after, c.completed_before IS NOT NULL AS has_baseline,
        CASE WHEN s.is_after THEN c.afters ELSE greatest(c.whole_runs, 1) END AS attempts
    FROM comparisons c
    JOIN sides s ON s.instance_id = c.instance_id
),
seen AS (
    SELECT a.instance_id, a.is_after, a.attempts, r.test_id, r.status, r.retries, r.volatile, CAST(NULL AS TEXT) AS listed_as
    FROM counted a
    JOIN paired_results r ON r.slot = a.slot
    WHERE a.has_baseline
    UNION ALL
    -- With no baseline the lists stand in for one, and speak only of the tests that they name.
    SELECT a.instance_id, a.is_after, a.attempts, r.test_id, r.status, r.retries, r.volatile, r.status_before
    FROM counted a
    JOIN listed_results r ON r.slot = a.slot
    WHERE NOT a.has_baseline
),
-- Stacked and grouped, where a full join would have to hold one side in memory.
by_test AS (
    SELECT
        instance_id, test_id, bool_or(volatile) AS volatile, min(listed_as) AS listed_as,
        bool_or(NOT is_after) AS ran_before, min(status) FILTER (WHERE NOT is_after) AS status_before,
        bool_or(is_after) AS ran_after, min(status) FILTER (WHERE is_after) AS status_after
    FROM (
        SELECT
            instance_id, test_id, is_after, bool_or(volatile) AS volatile, min(listed_as) AS listed_as,
            {rules/steady_status.sql} AS status
        FROM seen
        GROUP BY instance_id, test_id, is_after
    )
    GROUP BY instance_id, test_id
),
pairs AS (
    SELECT
        c.instance_id, test_id, volatile,
        CASE WHEN ran_before THEN status_before ELSE coalesce(listed_as, {rules/absent_before.sql}) END AS status_before,
        CASE WHEN ran_after THEN status_after ELSE 'missing' END AS status_after,
        CASE WHEN completed_before IS NULL THEN 'dataset' ELSE 'baseline' END AS basis,
        CASE WHEN NOT ran_before THEN regexp_like(test_id, unloaded) END IS TRUE AS did_not_load
    FROM comparisons c
    JOIN by_test t ON t.instance_id = c.instance_id
)
SELECT *, {rules/transition.sql} AS transition FROM pairs
