-- A flaky test's reason, and its failure in the attempt where the fewest others failed.
--
-- Tests that share a flaky helper fail together too. So an outage needs evidence from outside them: an error of the
-- network or of memory, or a run in which as many tests failed at three tasks, and at a tenth of those that it reran.
WITH explained AS (
    SELECT
        f.flip, f.test_id,
        CASE
            WHEN d.flip IS NOT NULL THEN 'drift'
            WHEN h.reason = 'random' THEN NULL
            ELSE coalesce(h.reason, s.reason, CASE WHEN o.is_order THEN 'order' END)
        END AS reason,
        CASE WHEN h.reason = 'random' THEN 'random' WHEN q.can_be_shown AND NOT q.is_searched THEN 'not_searched' END AS otherwise
    FROM flips f
    LEFT JOIN drifts d ON d.flip = f.lead
    LEFT JOIN held_reasons h ON h.flip = f.lead
    LEFT JOIN setting_reasons s ON s.flip = f.lead
    LEFT JOIN order_suspects o ON o.flip = f.lead
    LEFT JOIN order_queue q ON q.flip = f.lead
),
failed AS (
    SELECT e.flip, e.test_id, e.reason, e.otherwise, o.slot, o.line
    FROM explained e
    JOIN flip_outcomes o ON o.flip = e.flip AND o.failed
),
crowds AS (
    SELECT slot, count(*) AS flipped_together, count(*) FILTER (WHERE is_unexplained) AS unexplained
    FROM (SELECT slot, split_part(test_id, '[', 1), bool_or(reason IS NULL) AS is_unexplained FROM failed GROUP BY 1, 2)
    GROUP BY slot
),
-- A run is one moment only if it tried the patch once. A folder of ten logs for each task is not.
once AS (
    SELECT run, min(slot) AS slot, min(instance_id) AS instance_id FROM rerun_attempts
    WHERE reruns > 1
    GROUP BY run, rerun_group
    HAVING count(*) = 1
),
bad_runs AS (
    SELECT o.run
    FROM crowds c
    RIGHT JOIN once o ON o.slot = c.slot
    GROUP BY o.run
    HAVING count(DISTINCT CASE WHEN c.unexplained >= 5 THEN o.instance_id END) >= greatest(3, count(*) / 10)
),
attempts AS (
    SELECT
        c.*, b.slot IS NOT NULL AS is_in_bad_run,
        CAST(row_number() OVER (
            ORDER BY a.set_aside IS TRUE, a.experiment IS TRUE, c.unexplained, c.flipped_together, a.path, a.attempt_id
        ) AS BIGINT) AS place
    FROM crowds c
    JOIN unsteady_attempts a ON a.slot = c.slot
    LEFT JOIN (SELECT o.slot FROM bad_runs b JOIN once o ON o.run = b.run) b ON b.slot = c.slot
),
examples AS (
    SELECT
        f.flip, f.test_id, f.reason, f.otherwise,
        first_value(f.slot ORDER BY a.place) AS slot,
        first_value(f.line ORDER BY a.place) AS line,
        first_value(a.flipped_together ORDER BY a.place) AS flipped_together,
        min(a.unexplained) AS unexplained,
        bool_and(a.is_in_bad_run) AS is_in_bad_runs
    FROM attempts a
    JOIN failed f ON f.slot = a.slot
    GROUP BY 1, 2, 3, 4
),
shown AS (
    SELECT
        e.flip, e.reason, e.otherwise, e.slot, e.flipped_together, e.unexplained, e.is_in_bad_runs,
        coalesce(min(f.line), e.line) AS line,
        first_value(f.exception ORDER BY f.line) AS exception,
        first_value(f.message ORDER BY f.line) AS message,
        first_value(f.category ORDER BY f.line) AS category
    FROM examples e
    LEFT JOIN stored.failures f ON f.slot = e.slot AND f.test_id = e.test_id AND (f.decisive OR f.kind = 'retry')
    GROUP BY e.flip, e.reason, e.otherwise, e.slot, e.flipped_together, e.unexplained, e.is_in_bad_runs, e.line
)
SELECT
    flip, slot, flipped_together, line, exception, message,
    CASE
        WHEN reason IS NOT NULL THEN reason
        WHEN otherwise = 'not_searched' THEN otherwise
        WHEN unexplained >= 5 AND (category IN ('network', 'memory') OR is_in_bad_runs) THEN 'outage'
        WHEN category IN ('network', 'timeout') THEN category
        ELSE coalesce(otherwise, 'unknown')
    END AS reason
FROM shown
