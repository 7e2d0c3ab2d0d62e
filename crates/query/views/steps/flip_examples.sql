-- A flaky test's reason, and its failure in the attempt where the fewest others failed.
WITH explained AS (
    SELECT
        f.flip, f.test_id, CASE WHEN d.flip IS NOT NULL THEN 'drift' WHEN o.is_order THEN 'order' END AS reason,
        q.can_be_shown AND NOT q.is_searched AS is_passed_over
    FROM flips f
    LEFT JOIN drifts d ON d.flip = f.lead
    LEFT JOIN order_suspects o ON o.flip = f.lead
    LEFT JOIN order_queue q ON q.flip = f.lead
),
failed AS (
    SELECT e.flip, e.test_id, e.reason, e.is_passed_over, o.slot, o.line
    FROM explained e
    JOIN flip_outcomes o ON o.flip = e.flip AND o.failed
),
crowds AS (
    SELECT slot, count(*) AS flipped_together, count(*) FILTER (WHERE is_unexplained) AS unexplained
    FROM (SELECT slot, split_part(test_id, '[', 1), bool_or(reason IS NULL) AS is_unexplained FROM failed GROUP BY 1, 2)
    GROUP BY slot
),
attempts AS (
    SELECT c.*, CAST(row_number() OVER (ORDER BY c.unexplained, c.flipped_together, a.path, a.attempt_id) AS BIGINT) AS place
    FROM crowds c
    JOIN unsteady_attempts a ON a.slot = c.slot
),
examples AS (
    SELECT
        f.flip, f.test_id, f.reason, f.is_passed_over,
        first_value(f.slot ORDER BY a.place) AS slot,
        first_value(f.line ORDER BY a.place) AS line,
        first_value(a.flipped_together ORDER BY a.place) AS flipped_together,
        min(a.unexplained) AS unexplained
    FROM attempts a
    JOIN failed f ON f.slot = a.slot
    GROUP BY 1, 2, 3, 4
),
shown AS (
    SELECT
        e.flip, e.reason, e.is_passed_over, e.slot, e.flipped_together, e.unexplained,
        coalesce(min(f.line), e.line) AS line,
        first_value(f.exception ORDER BY f.line) AS exception,
        first_value(f.message ORDER BY f.line) AS message,
        first_value(f.category ORDER BY f.line) AS category
    FROM examples e
    LEFT JOIN stored.failures f ON f.slot = e.slot AND f.test_id = e.test_id AND (f.decisive OR f.kind = 'retry')
    GROUP BY e.flip, e.reason, e.is_passed_over, e.slot, e.flipped_together, e.unexplained, e.line
)
SELECT
    flip, slot, flipped_together, line, exception, message,
    CASE
        WHEN reason IS NOT NULL THEN reason
        WHEN is_passed_over THEN 'not_searched'
        WHEN unexplained >= 5 THEN 'outage'
        WHEN category IN ('network', 'timeout') THEN category
        ELSE 'unknown'
    END AS reason
FROM shown
