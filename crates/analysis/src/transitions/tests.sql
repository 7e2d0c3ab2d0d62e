-- How each test changed at each instance, over the attempts in `sides(instance_id, slot, is_after, completed, unloaded)`.
WITH comparisons AS (
    SELECT
        instance_id,
        count(*) FILTER (WHERE NOT is_after) AS befores,
        count(*) FILTER (WHERE is_after) AS afters,
        bool_and(completed) FILTER (WHERE NOT is_after) AS completed_before,
        max(unloaded) AS unloaded
    FROM sides
    GROUP BY instance_id
),
counted AS (
    SELECT s.instance_id, s.slot, s.is_after, c.befores, CASE WHEN s.is_after THEN c.afters ELSE c.befores END AS attempts
    FROM comparisons c
    JOIN sides s ON s.instance_id = c.instance_id
    WHERE c.afters > 0
),
seen AS (
    SELECT a.instance_id, a.is_after, a.attempts, r.test_id, r.status, r.retries, r.volatile, CAST(NULL AS TEXT) AS listed_as
    FROM counted a
    JOIN paired_results r ON r.slot = a.slot
    WHERE a.befores > 0
    UNION ALL
    -- With no baseline the lists stand in for one, and speak only of the tests that they name.
    SELECT a.instance_id, a.is_after, a.attempts, r.test_id, r.status, r.retries, r.volatile, r.status_before
    FROM counted a
    JOIN listed_results r ON r.slot = a.slot
    WHERE a.befores = 0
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
        CASE WHEN befores > 0 THEN 'baseline' ELSE 'dataset' END AS basis
    FROM comparisons c
    JOIN by_test t ON t.instance_id = c.instance_id
)
SELECT *, {rules/transition.sql} AS transition FROM pairs
