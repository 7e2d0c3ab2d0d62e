-- A run of a flaky test that moves about in the order, with how many such runs there are and how many failed.
--
-- The same order run again is no new evidence, so runs with one seed, position and outcome count once. Each test here is
-- set against all the others of its runs, so a group of reruns has only so many.
WITH trials AS (
    SELECT o.flip, a.rerun_group, o.position, o.failed, min(o.slot) AS slot
    FROM unsteady_attempts a
    JOIN flip_outcomes o ON o.slot = a.slot
    WHERE o.flip = o.lead AND o.position IS NOT NULL AND o.passed <> o.failed
    GROUP BY o.flip, a.rerun_group, a.seed, o.position, o.failed
),
moving AS (
    SELECT *, row_number() OVER (PARTITION BY rerun_group ORDER BY flip) AS place
    FROM (
        SELECT flip, rerun_group, count(*) AS runs, count(*) FILTER (WHERE failed) AS failures
        FROM trials
        GROUP BY 1, 2
        HAVING min(position) <> max(position)
    )
    WHERE runs >= 5 AND failures BETWEEN 1 AND runs - 1
)
SELECT t.flip, t.slot, t.position, t.failed, m.runs, m.failures, a.mark
FROM moving m
JOIN trials t ON t.flip = m.flip
JOIN unsteady_attempts a ON a.slot = t.slot
WHERE m.place <= 200
