-- How each test changed from one side of a comparison to the other.
--
-- It reads `sides(comparison, slot, is_after, completed)`: the attempts before and after a patch. The view `transitions`
-- has a comparison for each attempt, and the command one for each instance.
WITH comparisons AS (
    SELECT
        comparison,
        count(*) FILTER (WHERE NOT is_after) AS befores,
        count(*) FILTER (WHERE is_after) AS afters,
        bool_and(completed) FILTER (WHERE NOT is_after) AS completed_before,
        bool_and(completed) FILTER (WHERE is_after) AS completed_after
    FROM sides
    GROUP BY comparison
),
counted AS (
    SELECT s.comparison, s.slot, s.is_after, c.befores, CASE WHEN s.is_after THEN c.afters ELSE c.befores END AS attempts
    FROM comparisons c
    JOIN sides s ON s.comparison = c.comparison
    WHERE c.afters > 0
),
-- pytest calls a test `xfailed` under `xfail(run=False)` too, and grading does not take that for a pass.
tests_run AS (
    SELECT slot, test_id, retries, never_ran, CASE WHEN never_ran THEN 'skipped' ELSE status END AS status
    FROM stored.results
),
seen AS (
    SELECT a.comparison, a.is_after, a.attempts, r.test_id, r.status, r.retries, CAST(NULL AS TEXT) AS listed_in
    FROM counted a
    JOIN tests_run r ON r.slot = a.slot
    WHERE a.befores > 0
    UNION ALL
    -- With no baseline the lists stand in for one, and speak only of the tests that they name.
    SELECT
        a.comparison, a.is_after, a.attempts, coalesce(c.test_id, c.name),
        CASE WHEN r.never_ran THEN r.status ELSE c.status END, r.retries, c.test_group
    FROM counted a
    JOIN stored.checks c ON c.slot = a.slot
    LEFT JOIN (SELECT * FROM tests_run WHERE retries > 0 OR never_ran) r ON r.slot = c.slot AND r.test_id = c.test_id
    -- A name that is ok without a test is one that grading ignores.
    WHERE a.befores = 0 AND NOT (c.ok AND c.test_id IS NULL)
),
by_side AS (
    SELECT
        comparison, test_id, is_after, min(listed_in) AS listed_in,
        CASE
            WHEN bool_and(status IN ('failed', 'error', 'missing', 'not_run')) THEN min(status)
            WHEN count(*) < max(attempts) OR max(retries) > 0 THEN 'unstable'
            WHEN bool_and(status = 'skipped') OR bool_and(status IN ('passed', 'xfailed', 'xpassed')) THEN min(status)
            ELSE 'unstable'
        END AS status
    FROM seen
    GROUP BY comparison, test_id, is_after
),
pairs AS (
    SELECT
        c.comparison, t.test_id,
        CASE
            WHEN t.listed_in = 'FAIL_TO_PASS' THEN 'failed'
            WHEN t.listed_in = 'PASS_TO_PASS' THEN 'passed'
            ELSE coalesce(t.status_before, CASE WHEN c.completed_before THEN 'missing' ELSE 'not_run' END)
        END AS status_before,
        coalesce(t.status_after, CASE WHEN c.completed_after THEN 'missing' ELSE 'not_run' END) AS status_after,
        CASE WHEN c.befores > 0 THEN 'baseline' ELSE 'dataset' END AS basis
    FROM comparisons c
    -- Stacked and grouped, where a full join would have to hold one side in memory.
    JOIN (
        SELECT
            comparison, test_id, min(listed_in) AS listed_in,
            min(status) FILTER (WHERE NOT is_after) AS status_before,
            min(status) FILTER (WHERE is_after) AS status_after
        FROM by_side
        GROUP BY comparison, test_id
    ) t ON t.comparison = c.comparison
)
SELECT
    comparison, test_id,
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
