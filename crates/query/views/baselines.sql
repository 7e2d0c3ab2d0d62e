-- A baseline attempt that stands for its instance: the completed ones, or else those in which a runner started.
--
-- A log that does not name its passing tests cannot stand for it, since they would all count as failing, unless it
-- stopped early: they are then unknown. `attempts` is how many of them must have a test for it to be steady.
SELECT
    slot, instance_id, completed, unloaded, unfinished, may_have_stopped, finished,
    greatest(whole_runs, 1) AS attempts
FROM (
    SELECT
        slot, instance_id, completed, unloaded, unfinished, may_have_stopped, finished,
        sum(CAST(completed AND may_have_stopped IS NOT TRUE AS INT)) OVER (PARTITION BY instance_id) AS whole_runs,
        sum(CAST(completed AS INT)) OVER (PARTITION BY instance_id) AS completions
    FROM stored.attempts
    WHERE phase = 'baseline' AND instance_id IS NOT NULL AND (
        framework IS NOT NULL AND NOT coalesce(hides_passes, missing_flag IS NOT NULL) OR {rules/stopped_by_code.sql}
    )
)
WHERE completed OR completions = 0
