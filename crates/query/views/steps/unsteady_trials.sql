-- A `trial` in whose completed attempts a test may have flipped.
--
-- Every query of `verdicts` pays for this, and grouping by a number is several times quicker than `rerun_groups`.
SELECT trial
FROM stored.attempts
WHERE completed AND trial IS NOT NULL
GROUP BY trial
HAVING min(failing_digest) <> max(failing_digest) OR max(retried_tests) > 0
