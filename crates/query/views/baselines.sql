-- A baseline attempt that stands for its instance: the completed ones, or else those in which a runner started.
--
-- A log that does not name its passing tests cannot stand for it: they would all count as failing.
SELECT slot, instance_id, completed, unloaded, CASE WHEN completed THEN completions ELSE started END AS attempts
FROM (
    SELECT
        slot, instance_id, completed, unloaded,
        count(*) OVER (PARTITION BY instance_id) AS started,
        sum(CAST(completed AS INT)) OVER (PARTITION BY instance_id) AS completions
    FROM stored.attempts
    WHERE phase = 'baseline' AND instance_id IS NOT NULL AND (framework IS NOT NULL OR unloaded IS NOT NULL)
        AND NOT coalesce(hides_passes, missing_flag IS NOT NULL)
)
WHERE completed OR completions = 0
