-- A baseline attempt that stands for its instance: the completed ones, or else those in which a runner started.
--
-- A log that does not name its passing tests cannot stand for it: they would all count as failing.
SELECT slot, instance_id, completed
FROM (
    SELECT slot, instance_id, completed, bool_or(completed) OVER (PARTITION BY instance_id) AS any_completed
    FROM stored.attempts
    WHERE phase = 'baseline' AND instance_id IS NOT NULL AND framework IS NOT NULL
        AND NOT coalesce(hides_passes, missing_flag IS NOT NULL)
)
WHERE completed = any_completed
