-- A run of a flaky test that moves about in the order, with how many such runs there are and how many failed.
--
-- The same order run again is no new evidence, so runs with one seed, position and outcome count once. An
-- experiment was chosen for its outcome, and does not count.
--
-- `lean` is how far its failures go with its own place, in standard deviations. A test that depends on another leans,
-- because the later it runs, the likelier it is that the other has run. Chance alone gives 3.3 once in a thousand tests.
WITH trials AS (
    SELECT o.flip, a.rerun_group, o.position, o.failed, min(o.slot) AS slot
    FROM unsteady_attempts a
    JOIN flip_outcomes o ON o.slot = a.slot
    WHERE o.flip = o.lead AND o.position IS NOT NULL AND o.passed <> o.failed AND a.experiment IS NOT TRUE
    GROUP BY o.flip, a.rerun_group, a.seed, o.position, o.failed
),
moving AS (
    SELECT
        flip, count(*) AS runs, count(*) FILTER (WHERE failed) AS failures,
        abs(corr(CAST(position AS DOUBLE), CAST(failed AS DOUBLE))) * sqrt(count(*)) AS lean
    FROM trials
    GROUP BY 1
    HAVING min(position) <> max(position)
)
SELECT t.flip, t.rerun_group, t.slot, t.position, t.failed, m.runs, m.failures, m.lean, a.mark
FROM moving m
JOIN trials t ON t.flip = m.flip
JOIN unsteady_attempts a ON a.slot = t.slot
WHERE m.runs >= 5 AND m.failures BETWEEN 1 AND m.runs - 1
