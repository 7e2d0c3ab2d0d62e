-- A test that others depend on, in a group of reruns with too many flaky tests to search for each one's culprit.
--
-- One polluter can have thousands of victims, and the few of them that lean the most are enough to find it.
WITH searched AS (
    SELECT flip, rerun_group
    FROM (
        SELECT
            flip, rerun_group, can_be_shown, count(*) OVER (PARTITION BY rerun_group) AS movers,
            row_number() OVER (PARTITION BY rerun_group ORDER BY can_be_shown DESC, lean DESC, flip) AS place
        FROM order_movers
    )
    WHERE movers > 200 AND place <= 20 AND can_be_shown
),
found AS (
{rules/order_search.sql}
)
SELECT s.rerun_group, f.suspect AS test_id, bool_or(f.stands_out) AS stands_out
FROM found f
JOIN searched s ON s.flip = f.flip
WHERE f.is_order
GROUP BY 1, 2
