-- A run of a flaky test, with its setting, in a group of reruns whose logs show any.
--
-- Where `testsift rerun` made some of the logs, only those count: the others differ from them in unknown ways.
WITH shown AS (
    SELECT rerun_group, count(experiment) > 0 AS has_own
    FROM unsteady_attempts
    GROUP BY rerun_group
    HAVING count(hash_seed) + count(time_zone) + count(workers) > 0
)
SELECT
    o.flip, o.slot, o.position, o.failed,
    a.experiment, concat(a.environment, ' ', a.template) AS environment,
    a.hash_seed, a.time_zone, coalesce(a.workers, 1) AS workers, a.sequence
FROM shown s
JOIN unsteady_attempts a ON a.rerun_group = s.rerun_group
JOIN flip_outcomes o ON o.slot = a.slot
WHERE o.flip = o.lead AND o.passed <> o.failed AND (a.experiment IS NOT NULL OR NOT s.has_own)
